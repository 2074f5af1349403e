# Each part's rules are in mk/. docs/developers/development.md lists the targets.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory
BUILD ?= build

# The other parts use what these define.
FIRST := mk/setup.mk mk/c.mk mk/go.mk mk/tools.mk mk/reference.mk
include $(FIRST) $(filter-out $(FIRST),$(sort $(wildcard mk/*.mk)))

.PHONY: all test clean
all: simulator scheduler

# LONG=1 adds the longest live tests.
test:
	@$(SETUP) c go demo test
	+@$(MAKE_IN_PARALLEL) simulator test-c
	+@$(MAKE_IN_TURN) test-library test-go test-live test-demo $(TEST_TARGETS) SHORT=$(if $(LONG),,1)

clean:
	rm -rf $(BUILD) $(LIBSCORE_LINK)
