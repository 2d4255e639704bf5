# make pipeline [EXP=name or path/] builds the stages and runs an experiment; docs/pipelines.md has the details.

EXP     ?= advdiff
JOBS    ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
THREADS ?= 1
# A folder's name may hold a $.
override EXP := $(value EXP)
export EXP

# Set one of these to an absolute path to use an environment of your own in place of the one from tools/.
INTEROP_PYTHON ?= .tools/interop/bin/python
TORCH_PYTHON   ?= .tools/torch/bin/python
FENICS_PYTHON  ?= .tools/fenics/bin/python
SU2_PYTHON     ?= .tools/su2/bin/python
installed = $(patsubst .tools/%/bin/python,.tools/%.installed,$(1))

LINT      := $(CURDIR)/.tools/lint/bin
GENERATOR := internal/compute/_asm

.PHONY: build pipeline plans generate test test-interop test-arm lint bench

# Steps depend on the binaries, and go build touches even those that did not change: replace only those that did.
build:
	go build -trimpath -buildvcs=false -o bin/.new/ ./stages/...
	@for new in bin/.new/*; do old=bin/$${new##*/}; \
		cmp -s $$new $$old || { cp $$new $$old.tmp && mv $$old.tmp $$old; } || exit; done

# The thread count travels in the environment, so that it is no part of a command and changing it reruns nothing.
pipeline: build
	bin/plan --experiment "$$EXP"
	@case "$$EXP" in */*) root=$$EXP runs=runs;; *) root=. runs=runs/$$EXP;; esac; GOMAXPROCS=$(THREADS) \
		$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS)) -C "$$root" -f "$$runs/rules.mk"

plans:
	go run ./stages/plan

generate: plans
	go generate ./...

test:
	go test ./...

test-interop: build $(call installed,$(INTEROP_PYTHON))
	$(INTEROP_PYTHON) -m pytest interop/

# Needs qemu-aarch64, from Debian's qemu-user.
test-arm:
	GOARCH=arm64 go test -exec qemu-aarch64 ./internal/compute/... ./fnm/fourier/...

lint: .tools/lint.installed $(call installed,$(TORCH_PYTHON))
	go vet ./...
	GOARCH=arm64 go vet ./internal/compute/...
	"$(LINT)/golangci-lint" run ./...
	cd $(GENERATOR) && go vet ./... && "$(LINT)/golangci-lint" run ./...
	"$(LINT)/ruff" check
	"$(LINT)/ruff" format --check
	$(TORCH_PYTHON) -m mypy

bench: build $(call installed,$(TORCH_PYTHON) $(FENICS_PYTHON) $(SU2_PYTHON))
	$(TORCH_PYTHON) bench/race.py --fenics-python $(FENICS_PYTHON) --su2-python $(SU2_PYTHON) $(BENCH)

.tools/%.installed: tools/%.yaml
	rm -rf .tools/$*
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$(CURDIR)/.tools/$*" --file $<
	touch $@
