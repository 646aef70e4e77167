# Compiles the program to WebAssembly. tools/web/build runs this from the repository's root, with:
#   UNITS      Bazel's generated sources, which for each target include all of its files
#   GENERATED  the folder that they are in
#   LIBRARIES  the sources of Abseil, protobuf, libyaml and zlib, and links to header-only libraries
#   OUT        where the objects go, and goodputsim.js and goodputsim.wasm

# The last two flags are for std::jthread and for Boost 1.74.
CXXFLAGS := -std=c++20 -ffp-contract=off -fwasm-exceptions -DNDEBUG -w -iquote . \
  -iquote $(GENERATED) -isystem /usr/include/eigen3 \
  $(addprefix -isystem $(LIBRARIES)/,headers abseil protobuf/src libyaml/include zlib) \
  -fexperimental-library -D_LIBCPP_ENABLE_CXX17_REMOVED_UNARY_BINARY_FUNCTION

# The stack is as large as a native one, and lies lowest, so that an overflow traps. Past the 1 GiB
# that a tab is given, `new` throws, and the site names the command that runs the scenario natively.
LDFLAGS := -O1 -fwasm-exceptions -Wno-version-check --js-library tools/web/imports.js \
  -sMODULARIZE -sENVIRONMENT=worker -sDYNAMIC_EXECUTION=0 -sINVOKE_RUN=0 \
  -sEXIT_RUNTIME -sEXPORTED_RUNTIME_METHODS=callMain,FS -sASSERTIONS=0 \
  -sSTACK_SIZE=8MB -Wl,--stack-first -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=1GB

# The layers that simulate are compiled to be fast, and the rest to be small.
FAST := $(filter sim/% topology/% workloads/%,$(UNITS))
SMALL := $(filter-out $(FAST),$(UNITS)) tools/web/web_main.cc
OURS := $(FAST:%=$(OUT)/fast/%.o) $(SMALL:%=$(OUT)/small/%.o)

ABSEIL := $(addprefix base/internal/,cycleclock low_level_alloc raw_logging spinlock spinlock_wait \
  strerror sysinfo thread_identity throw_delegate) container/internal/raw_hash_set \
  debugging/stacktrace debugging/symbolize hash/internal/* numeric/int128 \
  profiling/internal/exponential_biased status/* strings/* strings/internal/* \
  strings/internal/str_format/* synchronization/mutex synchronization/internal/* time/clock \
  time/duration time/time
ABSEIL := $(filter-out %_test.cc %_benchmark.cc %/print_hash_of.cc, \
  $(subst $(LIBRARIES)/,,$(wildcard $(ABSEIL:%=$(LIBRARIES)/abseil/absl/%.cc))))
PROTOBUF := $(shell sed -n 's|.*}/\(src/.*\.cc\)$$|protobuf/\1|p' \
  $(LIBRARIES)/protobuf/cmake/libprotobuf.cmake $(LIBRARIES)/protobuf/cmake/libprotobuf-lite.cmake)
# Without its JSON, which the program does not use.
PROTOBUF := $(filter-out $(addprefix protobuf/src/google/protobuf/,util/internal/% util/json% util/t%), \
  $(PROTOBUF))
YAML := $(subst $(LIBRARIES)/,,$(wildcard $(LIBRARIES)/libyaml/src/*.c))
ZLIB := $(addprefix zlib/,adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
THEIRS := $(addprefix $(OUT)/libraries/,$(addsuffix .o,$(ABSEIL) $(PROTOBUF) $(YAML) $(ZLIB)))

vpath %.cc $(GENERATED)

$(OUT)/goodputsim.js: $(OURS) $(OUT)/libraries.a tools/web/imports.js
	em++ $(LDFLAGS) $(OURS) $(OUT)/libraries.a -o $@

$(OUT)/libraries.a: $(THEIRS)
	rm -f $@ && emar rcs $@ $^

# Most of a file's time would go into headers, so they are compiled once for each kind of file.
HEADERS := tools/build/library_headers.h tools/web/simulator.mk
PRECOMPILE = em++ $(CXXFLAGS) -fpch-instantiate-templates -MMD -MP -x c++-header -c $< -o $@
COMPILE = mkdir -p $(@D) && em++ $(CXXFLAGS) -include-pch $(word 2,$^) -MMD -MP -c $< -o $@

$(OUT)/fast.pch: $(HEADERS)
	$(PRECOMPILE) -O2
$(OUT)/fast/%.o: % $(OUT)/fast.pch
	$(COMPILE) -O2

$(OUT)/small.pch: $(HEADERS)
	$(PRECOMPILE) -Oz -include scenarios/schema/result.pb.h
$(OUT)/small/%.o: % $(OUT)/small.pch
	$(COMPILE) -Oz

$(OUT)/libraries.pch: $(HEADERS)
	$(PRECOMPILE) -Oz
$(OUT)/libraries/%.cc.o: $(LIBRARIES)/%.cc $(OUT)/libraries.pch
	$(COMPILE) -Oz

$(OUT)/libraries/%.c.o: $(LIBRARIES)/%.c
	mkdir -p $(@D) && emcc -Oz -w -I $(LIBRARIES)/libyaml/include -DYAML_VERSION_STRING='""' \
	  $(patsubst %,-DYAML_VERSION_%=0,MAJOR MINOR PATCH) -c $< -o $@

-include $(OURS:.o=.d) $(OUT)/small.d
