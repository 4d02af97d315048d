# Build steps with CmdStan's own compiler flags, read after its makefile and run in its folder.
# The targets are phony and have no prerequisites, so make writes nothing in the installation.
# Paths come through the environment, where spaces and quotes in them do no harm.

CXXFLAGS_PASSFLOW = -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -DNDEBUG $(EXTRA_CXXFLAGS)
LIBRARIES = $(LDLIBS) $(SUNDIALS_TARGETS) $(TBB_TARGETS)

# A host process, such as Python's, may already hold a libstdc++ older than the compiler's.
ifeq ($(OS),Linux)
  SHARED = -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -Wl,-Bsymbolic
endif

.PHONY: passflow-identity passflow-object passflow-executable passflow-library

passflow-identity:
	@$(CXX) --version
	@: $(info $(CMDSTAN_VERSION))$(info $(CMDSTAN_MAIN_O))$(info $(COMPILE.cpp) $(LINK.cpp) $(LIBRARIES) $(CXXFLAGS_PASSFLOW))

passflow-object:
	$(COMPILE.cpp) $(CXXFLAGS_PASSFLOW) -x c++ "$$PASSFLOW_SOURCE" -o "$$PASSFLOW_TARGET"

passflow-executable:
	$(LINK.cpp) "$$PASSFLOW_SOURCE" "$$PASSFLOW_ENTRY" $(LIBRARIES) -o "$$PASSFLOW_TARGET"

passflow-library:
	$(LINK.cpp) -shared $(SHARED) "$$PASSFLOW_SOURCE" "$$PASSFLOW_ENTRY" $(LIBRARIES) -o "$$PASSFLOW_TARGET"
