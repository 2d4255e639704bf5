# make pipeline [EXP=name or path/] builds the stages and runs an experiment; docs/reference/pipelines.md has the details.

EXP     ?= advdiff
PREFIX  ?= /usr/local
# A folder's name may hold any character, so recipes take these from the environment, and Make never expands them.
override EXP     := $(value EXP)
override PREFIX  := $(value PREFIX)
override DESTDIR := $(value DESTDIR)
export EXP
# PREFIX itself would mislead the tools of conda's environments.
export INSTALL_FOLDER := $(DESTDIR)$(PREFIX)
MAKEOVERRIDES :=

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
# The same for every go command, so that building, testing and linting share their compiled packages.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

# Set one of these to an absolute path to use an environment of your own in place of the one from tools/.
INTEROP_PYTHON ?= .tools/interop/bin/python
TORCH_PYTHON   ?= .tools/torch/bin/python
BOTORCH_PYTHON ?= .tools/botorch/bin/python
FENICS_PYTHON  ?= .tools/fenics/bin/python
SU2_PYTHON     ?= .tools/su2/bin/python
PEERS_PYTHON   ?= .tools/peers/bin/python
VTK_PYTHON     ?= .tools/vtk/bin/python
installed = $(patsubst .tools/%/bin/python,.tools/%.installed,$(1))

LINT      := $(CURDIR)/.tools/lint/bin
WITHOUT_A_CARD := FNMFLOW_TEST_DEVICE=opencl FNMFLOW_OPENCL="$(CURDIR)/.tools/gpu/lib/libOpenCL.so.1" \
	FNMFLOW_NVRTC="$(CURDIR)/.tools/gpu/lib/libnvrtc.so.12"
GENERATOR := internal/compute/_asm

.PHONY: build pipeline srun sbatch cancel install dist plans generate test test-interop test-meshes test-cluster test-arm test-gpu lint bench bench-auto bench-propose bench-gpu

# Steps depend on the binaries, and go build touches even those that did not change: replace only those that did.
build:
	go build -buildvcs=false -o bin/.new/ ./stages/...
	@for new in bin/.new/*; do old=bin/$${new##*/}; \
		cmp -s $$new $$old || { cp $$new $$old.tmp && mv $$old.tmp $$old; } || exit; done

pipeline srun: build
	bin/plan --experiment "$$EXP"
	@case "$$EXP" in */*) root=$$EXP runs=runs;; *) root=. runs=runs/$$EXP;; esac; \
		$(MAKE) --no-print-directory -C "$$root" --old-file="$$runs/rules.mk" -f "$$runs/rules.mk" $@

sbatch: build
	bin/plan --experiment "$$EXP"
	bin/submit-jobs --experiment "$$EXP"

cancel:
	bin/submit-jobs --experiment "$$EXP" --cancel

install: build
	tools/install bin "$$INSTALL_FOLDER"

dist:
	tools/dist dist $(PLATFORMS)

plans:
	go run ./stages/plan

generate: plans
	go generate ./...

test:
	RAPID_SEED=$(or $(SEED),1) go test ./...

test-interop: build $(call installed,$(INTEROP_PYTHON))
	$(INTEROP_PYTHON) -m pytest interop/ --ignore interop/test_cluster.py --ignore interop/test_meshes.py

# Needs Debian's gmsh and calculix-ccx.
test-meshes: build $(call installed,$(VTK_PYTHON))
	$(VTK_PYTHON) -m pytest interop/test_meshes.py

# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge, iproute2, openmpi-bin and libpmix-dev.
test-cluster: build $(call installed,$(INTEROP_PYTHON))
	tools/with-slurm $(INTEROP_PYTHON) -m pytest interop/test_cluster.py

# Needs Debian's qemu-user and libc6-arm64-cross.
test-arm:
	RAPID_SEED=$(or $(SEED),1) GOARCH=arm64 go test -exec 'qemu-aarch64 -L /usr/aarch64-linux-gnu' \
		./internal/compute/cpu ./internal/compute/dense ./internal/compute/kernel ./fnm/fourier

# With DEVICE=cuda or DEVICE=opencl this tests the machine's own card. Without, it tests PoCL and compiles with NVRTC.
test-gpu: ON_DEVICE = $(if $(DEVICE),FNMFLOW_TEST_DEVICE=$(DEVICE),$(WITHOUT_A_CARD))
test-gpu: build $(call installed,$(INTEROP_PYTHON)) $(if $(DEVICE),,.tools/gpu.installed)
	$(ON_DEVICE) go test -count 1 ./internal/compute/gpu ./fnm/fourier ./fnm/projection ./fnm/baseline
	$(ON_DEVICE) go test -count 1 -run Device ./fnm ./fnm/meshmodel
	$(ON_DEVICE) $(INTEROP_PYTHON) -m pytest interop/test_device.py

lint: .tools/lint.installed $(call installed,$(TORCH_PYTHON))
	go vet ./...
	GOARCH=arm64 go vet ./internal/compute/...
	"$(LINT)/golangci-lint" run ./...
	go run ./tools/vet ./...
	cd $(GENERATOR) && go vet ./... && "$(LINT)/golangci-lint" run ./...
	"$(LINT)/ruff" check
	"$(LINT)/ruff" format --check
	$(TORCH_PYTHON) -m mypy

bench: build $(call installed,$(TORCH_PYTHON) $(FENICS_PYTHON) $(SU2_PYTHON))
	$(TORCH_PYTHON) bench/race.py --fenics-python $(FENICS_PYTHON) --su2-python $(SU2_PYTHON) $(BENCH)

# `make bench` includes these, unless BENCH narrows it.
bench: $(if $(BENCH),,bench-auto bench-propose)
bench-auto: build $(call installed,$(PEERS_PYTHON))
	$(PEERS_PYTHON) bench/auto_race.py $(BENCH)
bench-propose: build $(call installed,$(BOTORCH_PYTHON))
	OMP_NUM_THREADS=1 $(BOTORCH_PYTHON) bench/propose_race.py $(BENCH)

# GPU_PYTHON needs a PyTorch that is built for CUDA.
GPU_PYTHON ?= python3
bench-gpu: build
	$(GPU_PYTHON) bench/gpu_race.py $(BENCH)

.tools/%.installed: tools/%.yaml
	rm -rf .tools/$*
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$(CURDIR)/.tools/$*" --file $<
	touch $@
