# The manual's own checks. tests/guide says how the guide's commands are run.
.PHONY: lint-docs test-guide
lint: lint-docs
lint-docs:
	scripts/check-links.sh README.md $(call sources,docs examples,*.md)

TEST_TARGETS += test-guide
test-guide: simulator
	$(LIVE) $(GO) test -vet=off -count=1 ./tests/guide
