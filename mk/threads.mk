# The store's tests again, under ThreadSanitizer, which cannot be combined with ASan.
.PHONY: test-threads
TEST_TARGETS += test-threads
test-threads:
	+@TSAN_OPTIONS=halt_on_error=1 $(MAKE_IN_PARALLEL) test-c ONLY=/store/ BUILD=$(BUILD)/threads \
		SANITIZE='-O1 -fsanitize=thread'
