# That what worked with the release still works. tests/release/pin.sh had the release write what
# these compare with.
.PHONY: test-release test-release-stored
TEST_TARGETS += test-release
test-release: test-release-stored

test-release-stored: simulator
	$(LIVE) tests/release/test_stored.sh
