# TidyView. `make` builds into $(BUILD); README.md lists the other targets.

BUILD ?= build
CFLAGS ?= -O3 -g1
CXXFLAGS ?= $(CFLAGS)

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith \
	-Wstrict-prototypes -Wmissing-prototypes -Wold-style-definition -Wimplicit-fallthrough
DRAGONBOX = $(firstword $(wildcard /usr/include/dragonbox-*) /usr/include)
TV_CPPFLAGS = -D_GNU_SOURCE -Ilib -Iinclude -I$(BUILD)/gen
# Fused multiply-adds would make results depend on the CPU. Some vectors are read as more than one type.
TV_CODEGEN = -ffp-contract=off -fno-math-errno -fno-strict-aliasing -ffunction-sections -fdata-sections -pthread
TV_CFLAGS = -std=c11 $(TV_CODEGEN) $(WARNINGS)
TV_CXXFLAGS = -std=c++17 $(TV_CODEGEN) -fno-exceptions -fno-rtti -Wall -Wextra -isystem $(DRAGONBOX)
TV_LDFLAGS = -pthread -Wl,--as-needed -Wl,--gc-sections
# Snappy is linked statically, because loading libstdc++ would double a tool's start-up time.
TV_LIBS = -lcsv -lpcre2-8 -lutf8proc -lsleef -lnettle -lz -lzstd -llz4 \
	-Wl,-Bstatic -lsnappy -lstdc++ -Wl,-Bdynamic -lm

LIB_SOURCES = $(sort $(wildcard lib/*/*.c lib/*/*/*.c lib/*/*.cc))
LIB_OBJECTS = $(patsubst %,$(BUILD)/obj/%.o,$(LIB_SOURCES))
LIBRARY = $(BUILD)/libtidyview.a
TOOLS = $(patsubst tools/%.c,$(BUILD)/bin/%,$(wildcard tools/tv-*.c))
UNIT_TESTS = $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))
VERB_SOURCES = $(sort $(wildcard lib/verbs/*.c))
LINK = $(CC) $(CFLAGS) $(TV_LDFLAGS) $(LDFLAGS) -o $@ $^ $(TV_LIBS) $(LDLIBS)

.PHONY: all unit-tests test clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(LIBRARY) $(TOOLS)

$(BUILD)/obj/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TV_CPPFLAGS) $(CPPFLAGS) $(TV_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/obj/%.cc.o: %.cc
	@mkdir -p $(@D)
	$(CXX) $(TV_CPPFLAGS) $(CPPFLAGS) $(TV_CXXFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

# A verb is known by its definition alone, so adding one edits no list.
$(BUILD)/obj/lib/verbs/registry.c.o: $(BUILD)/gen/verb_list.h
$(BUILD)/gen/verb_list.h: $(VERB_SOURCES)
	@mkdir -p $(@D)
	sed -n 's/^const struct tv_verb \(tv_verb_[a-z]*\) =.*/TV_VERB(\1)/p' $^ > $@

$(LIBRARY): $(LIB_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/tools/%.c.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.c.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK)

unit-tests: $(UNIT_TESTS)

test: all unit-tests
	TV_BUILD=$(abspath $(BUILD)) bats tests

clean:
	rm -rf $(BUILD)

-include $(wildcard $(BUILD)/obj/*/*.d $(BUILD)/obj/*/*/*.d $(BUILD)/obj/*/*/*/*.d)
