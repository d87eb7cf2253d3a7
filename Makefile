# TidyView. `make` builds the tools and the library into $(BUILD). The other targets:
#   deps              install the Debian packages that are missing
#   demo, test        build, then run a small pipeline or the tests
#   test-cluster      the tests that start GNU parallel, sshd and Slurm
#   test-peers        Parquet, Arrow and the C API against pyarrow, Polars and DuckDB, which $(PYTHON) must have;
#                     CORPUS may name a folder of further files to read
#   shared            $(BUILD)/shared/libtidyview.so, for programs that load the C API at run time
#   test-slow         many more faults, awkward shapes, and tables of more than 2^32 rows
#   test-portable     compare the output of gcc, clang and aarch64 builds
#   fuzz              run each fuzz target for FUZZ_SECONDS; fuzz-regressions replays past findings
#   lint              the formatter and the static checks
#   bench             see bench/README.md
#   docs              the manual and the completions
#   update-functions  copy the list of functions from their tables into man/tv-expr.7
#   install, uninstall, dist, deb

BUILD ?= build
PREFIX ?= /usr/local
PYTHON ?= python3
CFLAGS ?= -O3 -g1
CXXFLAGS ?= $(CFLAGS)

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wimplicit-fallthrough
DRAGONBOX = $(firstword $(wildcard /usr/include/dragonbox-*) /usr/include)
TV_CPPFLAGS = -D_GNU_SOURCE -Ilib -Itools -Iinclude -I$(BUILD)/gen
# Fused multiply-adds would make results depend on the CPU. Some vectors are read as more than one type.
TV_CODEGEN = -ffp-contract=off -fno-math-errno -fno-strict-aliasing -ffunction-sections -fdata-sections -pthread
TV_CFLAGS = -std=c11 $(TV_CODEGEN) $(WARNINGS)
TV_CXXFLAGS = -std=c++17 $(TV_CODEGEN) -fno-exceptions -fno-rtti -Wall -Wextra -isystem $(DRAGONBOX)
TV_LDFLAGS = -pthread -static-libgcc -Wl,--as-needed -Wl,--gc-sections
# Snappy is linked statically, because loading libstdc++ would double a tool's start-up time. So is what few
# runs need, except in the Debian package, which must get those libraries' security updates.
RARE_LINKAGE = static
TV_LIBS = -lcsv -lpcre2-8 -lutf8proc -lsleef -lnettle -lzstd -llz4 \
	-Wl,-B$(RARE_LINKAGE) -lbrotlidec -lbrotlicommon -lbz2 -llzma -lexpat \
	-Wl,-Bstatic -lsnappy -lstdc++ -Wl,-Bdynamic -lz -lm

LIB_SOURCES = $(sort $(wildcard lib/*/*.c lib/*/*/*.c lib/*/*.cc))
LIB_OBJECTS = $(patsubst %,$(BUILD)/obj/%.o,$(LIB_SOURCES))
LIBRARY = $(BUILD)/libtidyview.a
TOOLS = $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/tv-*.c)) $(BUILD)/bin/tv-plan
PLANNER_OBJECTS = $(patsubst %,$(BUILD)/obj/%.o,$(wildcard tools/tv-plan/*.c))
UNIT_TESTS = $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(sort $(wildcard tests/unit/*.c)))
BENCH_PROGRAMS = $(BUILD)/bench/generate $(BUILD)/bench/operators
FUZZ_OBJECTS = $(patsubst %,$(BUILD)/obj/tests/fuzz/%.c.o,harness formats languages lines workbooks)
DOCS = $(addprefix $(BUILD)/,$(wildcard man/*.[1-7] completions/*))
VERB_SOURCES = $(sort $(wildcard lib/verbs/*.c))
LINK = $(CC) $(CFLAGS) $(TV_LDFLAGS) $(LDFLAGS) -o $@ $^ $(TV_LIBS) $(LDLIBS)

VERSION = $(shell sed -n 's/^.define TV_VERSION "\(.*\)"/\1/p' lib/base/context.h)
# Targets that build and then run use every core, unless -j says otherwise.
JOBS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
AFTER_DEPS = $(filter deps,$(MAKECMDGOALS))

.PHONY: all deps demo docs testable test test-cluster test-peers test-slow test-portable fuzz fuzz-regressions \
	shared lint bench update-functions install uninstall dist deb clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(LIBRARY) $(TOOLS)

$(BUILD)/obj/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TV_CPPFLAGS) $(CPPFLAGS) $(TV_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.cc.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(TV_CPPFLAGS) $(CPPFLAGS) $(TV_CXXFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

# clang passes 256-bit vectors in registers, as SLEEF expects, only if the whole file is compiled for AVX.
$(BUILD)/obj/lib/expr/scalar/real_avx2.c.o: TV_CFLAGS += $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),-mavx2)

# A verb is known by its definition alone, so adding one edits no list. Removing one changes the folder.
$(BUILD)/obj/lib/shell/registry.c.o: $(BUILD)/gen/verb_list.h
$(BUILD)/gen/verb_list.h: $(VERB_SOURCES) lib/verbs
	@mkdir -p $(@D)
	sed -n 's/^const struct tv_verb \(tv_verb_[a-z]*\) =.*/TV_VERB(\1)/p' $(VERB_SOURCES) > $@

$(LIBRARY): $(LIB_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/tools/%.c.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/bin/tv-plan: $(PLANNER_OBJECTS) $(LIBRARY)
$(BUILD)/bench/generate: $(BUILD)/obj/bench/generate.c.o
$(BUILD)/bench/operators: $(patsubst %,$(BUILD)/obj/%.o,$(wildcard bench/operators/*.c)) $(LIBRARY)
$(BUILD)/docgen: $(patsubst %,$(BUILD)/obj/%.o,$(wildcard tools/docgen/*.c)) \
	$(filter-out %/main.c.o,$(PLANNER_OBJECTS)) $(LIBRARY)
$(BUILD)/replay: $(FUZZ_OBJECTS) $(BUILD)/obj/tests/fuzz/replay.c.o $(LIBRARY)
$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(LIBRARY)
$(BUILD)/bin/tv-plan $(BENCH_PROGRAMS) $(BUILD)/docgen $(BUILD)/replay $(BUILD)/fuzzer:
	@mkdir -p $(@D)
	$(LINK)

# The linker takes the broken rule in place of the library's, to show that the random pipelines notice.
$(BUILD)/unsound/tv-plan: $(PLANNER_OBJECTS) $(BUILD)/obj/tests/pipelines/unsound_rule.c.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

docs: $(DOCS)
$(DOCS): $(BUILD)/%: % $(BUILD)/docgen
	@mkdir -p $(@D)
	$(BUILD)/docgen $< > $@

update-functions: $(BUILD)/man/tv-expr.7
	cp $< man/tv-expr.7

deps:
	@tools/package/deps $(DEPS)

demo: | $(AFTER_DEPS)
	@$(MAKE) $(JOBS) -s all
	@cd tests/data/examples && PATH='$(abspath $(BUILD))/bin':"$$PATH" bash -ev ../../../tools/demo.sh

# bats cannot make tests from a list, so each C program gets its line here.
$(BUILD)/unit.bats: $(UNIT_TESTS)
	@{ echo "load '$(CURDIR)/tests/helper'"; \
	$(foreach name,$(^F),echo '@test "tests/unit/$(name).c" { "$$TV_BUILD/unit/$(name)"; }';) } > $@

testable: all docs $(BUILD)/unsound/tv-plan $(BUILD)/unit.bats $(BUILD)/replay $(BENCH_PROGRAMS)

TESTS ?= $(BUILD)/unit.bats $(wildcard tests/*/*.bats)
test: | $(AFTER_DEPS)
	@$(MAKE) $(JOBS) -s testable
	TV_BUILD='$(abspath $(BUILD))' bats $(TESTS)

test-cluster: all $(BUILD)/bench/generate
	TV_BUILD='$(abspath $(BUILD))' bats tests/extra/cluster

shared:
	@$(MAKE) $(JOBS) -s BUILD=$(BUILD)/shared CPPFLAGS='$(CPPFLAGS) -fPIC -fno-semantic-interposition' \
		$(BUILD)/shared/libtidyview.so
$(BUILD)/libtidyview.so: $(LIB_OBJECTS)
	$(CC) $(CFLAGS) $(TV_LDFLAGS) $(LDFLAGS) -shared -Wl,--version-script=lib/api/exports.map -o $@ $^ \
		$(filter-out %-Bstatic,$(TV_LIBS)) $(LDLIBS)

test-peers: all shared
	PATH='$(abspath $(BUILD))/bin':"$$PATH" TV_SHARED_LIBRARY='$(abspath $(BUILD))/shared/libtidyview.so' \
		$(PYTHON) -B -m unittest discover -s tests/extra/peers

test-slow: all
	TV_BUILD='$(abspath $(BUILD))' TV_EVERY_FAULT=1 bats tests/promises/faults.bats tests/extra/slow

test-portable: all | $(AFTER_DEPS)
	@$(MAKE) $(JOBS) -s all BUILD=$(BUILD)/clang CC=clang CXX=clang++
	@$(MAKE) $(JOBS) -s all BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++ \
		AR=aarch64-linux-gnu-ar
	@$(MAKE) -s $(BUILD)/bench/generate
	TV_BUILD='$(abspath $(BUILD))' bats tests/extra/portable

FUZZ_SECONDS ?= 300
FUZZ_CFLAGS = -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
fuzz: all
	@$(MAKE) $(JOBS) -s BUILD=$(BUILD)/fuzz CC=clang CXX=clang++ CFLAGS='$(FUZZ_CFLAGS)' \
		LDFLAGS=-fsanitize=fuzzer LDLIBS=-lstdc++ $(BUILD)/fuzz/fuzzer
	TV_BUILD='$(abspath $(BUILD))' tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzz-regressions: all $(BUILD)/replay
	TV_BUILD='$(abspath $(BUILD))' tests/fuzz/run replay $(FUZZ_TARGETS)

C_FILES = $(shell find lib include tools tests bench -name '*.[ch]' -o -name '*.cc')
SHELL_FILES = $(shell find tests completions -name '*.bats' -o -name '*.bash'; grep -rlx '..*/env bash' .ci tools)
lint: docs
	clang-format --dry-run -Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	flake8 --max-line-length 110 bench tests
	mypy --strict --cache-dir $(BUILD)/mypy bench
	mandoc -Tlint -Wwarning $(filter $(BUILD)/man/%,$(DOCS))
	clang-tidy --quiet $(filter %.c,$(C_FILES)) -- $(TV_CPPFLAGS) $(TV_CFLAGS) -Werror

bench: | $(AFTER_DEPS)
	@$(MAKE) $(JOBS) -s all $(BENCH_PROGRAMS)
	@bench/run.py --build $(BUILD) $(addprefix --peers=,$(PEERS)) $(BENCH)

INSTALLER = BUILD='$(BUILD)' PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' VERSION=$(VERSION) LIBS='$(TV_LIBS)' \
	tools/package/install
install: all docs
	$(INSTALLER)

uninstall:
	$(INSTALLER) --remove

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=tidyview-$(VERSION)/ -o $(BUILD)/tidyview-$(VERSION).tar.gz HEAD

deb:
	rm -rf $(BUILD)/deb/root
	$(MAKE) $(JOBS) install BUILD=$(BUILD)/deb PREFIX=/usr DESTDIR='$(abspath $(BUILD))/deb/root' \
		RARE_LINKAGE=dynamic \
		CPPFLAGS="$$(dpkg-buildflags --get CPPFLAGS)" CFLAGS="$$(dpkg-buildflags --get CFLAGS) -O3 -g0" \
		LDFLAGS="$$(dpkg-buildflags --get LDFLAGS) -Wl,-z,now"
	tools/package/deb $(BUILD)/deb/root $(VERSION) $(BUILD)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
