# The toolchain file of the portable wheels: conda-forge's GCC, with glibc 2.28 as its system root.
# DAPDBG_PORTABLE is the folder that scripts/setup-dist fills. Nothing of the host's is searched.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${DAPDBG_PROCESSOR})
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES DAPDBG_PORTABLE DAPDBG_PROCESSOR)

set(tools ${DAPDBG_PORTABLE}/${DAPDBG_PROCESSOR}/bin/${DAPDBG_PROCESSOR}-conda-linux-gnu)
set(CMAKE_C_COMPILER ${tools}-gcc)
set(CMAKE_CXX_COMPILER ${tools}-g++)

set(CMAKE_FIND_ROOT_PATH ${DAPDBG_PORTABLE}/libraries
                         ${DAPDBG_PORTABLE}/zlib-${DAPDBG_PROCESSOR})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# conda's own specs would put the compiler's folder in each binary's RPATH.
set(CMAKE_EXE_LINKER_FLAGS_INIT -specs=builtin.specs)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -specs=builtin.specs)
