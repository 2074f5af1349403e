# Benchmarks. Each runs its pairs side by side, and prints ratios.
.PHONY: bench bench-scale bench-peers
bench:
	@$(SETUP) c go demo test bench
	+@$(MAKE_IN_PARALLEL) simulator
	$(BUILD)/bin/sunward-bench
	+@$(MAKE_IN_TURN) bench-scale bench-peers bench-live

bench-scale: simulator
	SUNWARD_BIN=$(BUILD)/bin bench/scale.sh
	SUNWARD_BIN=$(BUILD)/bin bench/scale-outage.sh

$(BUILD)/peers/installed: bench/peers/requirements.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	@touch $@

bench-peers: simulator $(if $(SCENARIOS),$(BUILD)/peers/installed)
	$(if $(SCENARIOS),$(BUILD)/peers/bin/python -B bench/peers/compare.py $(BUILD)/bin/sunward $(SCENARIOS)/paper-log-default.yaml,\
		@echo "To compare with python-microgrid and Vessim, set SCENARIOS: see examples/paper/README.md.")
