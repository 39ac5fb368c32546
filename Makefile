PYTHON ?= python3
UV := $(shell command -v uv 2>/dev/null || echo .tools/bin/uv)
EXPORT = $(UV) export --quiet --locked --no-dev --no-hashes --no-emit-project --no-header --no-annotate
WORKERS ?= -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

.PHONY: run test lint bench cpu-torch requirements locale

run: | $(UV)
	$(UV) run --frozen --no-dev birdplay serve $(ARGS)

# Where bytecode is not kept, every process that a test starts compiles its imports again.
test: cpu-torch
	env -u PYTHONDONTWRITEBYTECODE $(UV) run --frozen pytest $(WORKERS) $(ARGS)

lint: | $(UV)
	$(UV) run --frozen ruff check .
	$(UV) run --frozen ruff format --check .
	$(UV) run --frozen mypy
	$(UV) run --frozen lint-imports
	$(EXPORT) | diff requirements.txt - || { echo "Run 'make requirements'."; exit 1; }

bench: | $(UV)
	$(UV) run --frozen python -m benchmarks.submit_to_verdict $(ARGS)
	$(UV) run --frozen python -m benchmarks.verdict_cost $(ARGS)
	$(UV) run --frozen python -m benchmarks.import_speed $(ARGS)
	$(UV) run --frozen python -m benchmarks.spreadsheets
	$(UV) run --frozen python -m benchmarks.quick_start
	$(UV) run --frozen python -m benchmarks.replies score benchmarks/replies/unfair.jsonl
	$(UV) run --frozen python -m benchmarks.large_results
	$(UV) run --frozen python -m benchmarks.proposed_checks
	$(UV) run --frozen python -m benchmarks.gradebook
	$(UV) run --frozen python -m benchmarks.search
	$(UV) run --frozen python -m benchmarks.pipelines
	$(UV) run --frozen python -m benchmarks.asking
	$(UV) run --frozen python -m benchmarks.page_speed
	$(UV) run --frozen python -m benchmarks.class_load
	$(UV) run --frozen python -m benchmarks.long_session
	$(UV) run --frozen python -m benchmarks.repairs
	$(UV) run --frozen python -m benchmarks.lucky
	$(UV) run --frozen python -m benchmarks.outside_agents $(ARGS)

# What training needs, with the CPU build of torch unless there is a torch already.
cpu-torch: | $(UV)
	$(UV) sync --quiet --frozen --inexact
	$(UV) export --quiet --frozen --no-dev --group training --prune torch --no-emit-project \
		| $(UV) pip install --quiet --python .venv --no-deps --requirements -
	$(UV) pip show --quiet --python .venv torch || $(UV) run --frozen pip install --quiet \
		--no-deps --no-compile --retries 0 --extra-index-url https://download.pytorch.org/whl/cpu torch==2.13.0

requirements: | $(UV)
	$(UV) lock
	$(EXPORT) > requirements.txt

# It needs localedef and the locales' sources, of glibc 2.28 or newer.
locale:
	folder=$$(mktemp -d) && localedef -i en_US -f UTF-8 $$folder/en_US.utf8 \
		&& $(PYTHON) -m zipfile -c birdplay/db/locale/en_US.utf8.zip $$folder/en_US.utf8 \
		&& rm -r $$folder

# Debian's Python can lack venv's copy of pip; its own pip then does as well.
.tools/bin/uv:
	{ $(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv; } \
		|| { rm -rf .tools && $(PYTHON) -m pip install --quiet --target .tools uv; }
