# libscore's core, cross-compiled for arm64 and checked under emulation. The store and its formats
# are left out, as they would need hiredis and cJSON for that processor.
ARM64_CC ?= aarch64-linux-gnu-gcc
arm64 = $(patsubst %.c,$(BUILD)/arm64/%.o,$(1))
ARM64_LIBSCORE := $(call arm64,$(filter-out libscore/store/% libscore/format/%,$(LIBSCORE_SOURCES)))
ARM64_CHECKS := $(patsubst %.c,$(BUILD)/arm64/%,$(call sources,tests/arm64,*.c))

$(BUILD)/arm64/%.o: override CC := $(ARM64_CC)
$(BUILD)/arm64/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC $< (arm64)"
	@$(COMPILE) -Itests/c -c $< -o $@

$(ARM64_CHECKS): %: %.o $(ARM64_LIBSCORE)
	@$(ARM64_CC) -static $^ -lm -pthread -o $@

.PHONY: check-arm64 run-arm64-checks
check-arm64:
	@$(SETUP) c arm64
	+@$(MAKE_IN_PARALLEL) run-arm64-checks

run-arm64-checks: $(ARM64_LIBSCORE) $(ARM64_CHECKS)
	@set -ex; for check in $(ARM64_CHECKS); do qemu-aarch64 $$check; done

-include $(call sources,$(BUILD)/arm64,*.d)
