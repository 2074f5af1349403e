# Formatters and static checks.
C_FILES := $(call sources,include libscore simulator bench examples tests,*.[ch])
SHELL_FILES := .ci/run $(call sources,bench examples scripts tests,*.sh)
GO_FILES := $(call sources,internal plugin controller bench tests,*.go)
# `make lint-tidy ONLY=replay` checks the files with "replay" in their path.
TIDY := $(foreach file,$(filter %.c,$(C_FILES)),$(if $(findstring $(or $(ONLY),/),$(file)),$(file).tidy))

.PHONY: format lint lint-layers lint-format lint-tidy lint-go lint-shell $(TIDY)
format:
	@clang-format -i $(C_FILES)
	@gofmt -w $(GO_FILES)

lint:
	@$(SETUP) c go test lint
	+@$(MAKE_IN_PARALLEL) --keep-going lint-layers lint-format lint-shell lint-tidy
	+@$(MAKE_IN_TURN) lint-go

lint-layers:
	@tests/test_layers.sh >/dev/null
	scripts/check-layers.sh

lint-format:
	@echo "  clang-format, gofmt"
	@clang-format --dry-run --Werror $(C_FILES)
	@unformatted=$$(gofmt -l $(GO_FILES)) && [ -z "$$unformatted" ] || \
		{ echo "Run make format for: $$unformatted"; exit 1; }

lint-tidy: $(TIDY)
$(TIDY): %.tidy: | $(ASSET_INCLUDES)
	@echo "  clang-tidy $*"
	@findings=$$(clang-tidy --quiet $* -- $(C_LANGUAGE) $(C_INCLUDES) -Itests/c 2>&1) || \
		{ echo "$$findings"; exit 1; }

lint-go: libscore-link $(BUILD)/tools/staticcheck
	$(GO) vet ./...
	$(BUILD)/tools/staticcheck ./...

lint-shell:
	shellcheck --external-sources $(SHELL_FILES)
