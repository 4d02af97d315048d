# Build steps with CmdStan's own compiler flags, read after its makefile and run in its folder.
# The targets are phony and have no prerequisites, so make writes nothing in the installation.
# Paths come through the environment, where spaces and quotes in them do no harm.

CXXFLAGS_PASSFLOW = -fPIC -fvisibility=hidden -fvisibility-inlines-hidden -DNDEBUG $(EXTRA_CXXFLAGS)
LIBRARIES = $(LDLIBS) $(SUNDIALS_TARGETS) $(TBB_TARGETS)

.PHONY: passflow-identity passflow-object passflow-executable passflow-library

passflow-identity:
	@$(CXX) --version
	@: $(info $(CMDSTAN_VERSION))$(info $(CMDSTAN_MAIN_O))$(info $(COMPILE.cpp) $(LINK.cpp) $(LIBRARIES) $(CXXFLAGS_PASSFLOW))

passflow-object:
	$(COMPILE.cpp) $(CXXFLAGS_PASSFLOW) -x c++ "$$PASSFLOW_SOURCE" -o "$$PASSFLOW_TARGET"

passflow-executable:
	$(LINK.cpp) "$$PASSFLOW_SOURCE" "$$PASSFLOW_ENTRY" $(LIBRARIES) -o "$$PASSFLOW_TARGET"

LINK_LIBRARY = $(LINK.cpp) -shared "$$PASSFLOW_SOURCE" "$$PASSFLOW_ENTRY" -o "$$PASSFLOW_TARGET"

ifeq ($(OS),Linux)
# A host process, such as Python's, may already hold a libstdc++ too old for this compiler and for
# TBB. So the library carries its own, and does without TBB unless the program runs threads: all
# that Stan asks of TBB otherwise is to hear of new threads, and to free a map that stays empty.
SELF_CONTAINED = -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL -Wl,-Bsymbolic
IDLE_TBB = _ZN3tbb6detail2r17observeERNS0_2d123task_scheduler_observerEb _ZN3tbb6detail2r117deallocate_memoryEPv
WITHOUT_TBB = -Wl,-z,defs $(IDLE_TBB:%=-Wl,--defsym=%=passflow_do_nothing)
passflow-library:
	$(LINK_LIBRARY) $(SELF_CONTAINED) $(SUNDIALS_TARGETS) $(WITHOUT_TBB) 2>/dev/null \
	  || $(LINK_LIBRARY) $(SELF_CONTAINED) $(LIBRARIES)
else
passflow-library:
	$(LINK_LIBRARY) $(LIBRARIES)
endif
