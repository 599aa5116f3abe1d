"""How a build from source gets a library that is not installed. A file stands for the web."""

import hashlib
import shutil
import subprocess

import pytest
from harness import ROOT

PROJECT = """cmake_minimum_required(VERSION 3.22)
project(user CXX)
include({root}/cmake/library.cmake)
dapdbg_library(tiny 1.2 TARGET tiny::tiny HEADERS tiny-1.2/include DEBIAN libtiny-dev
               URL file://{archive} SHA256 {hash})
add_executable(user user.cpp)
target_link_libraries(user tiny::tiny)
"""


@pytest.fixture
def archive(debug):
    debug.write("release/tiny-1.2/include/tiny.hpp", "constexpr int kTiny = 12;\n")
    path = debug.folder / "v1.2.tar.gz"
    shutil.make_archive(str(debug.folder / "v1.2"), "gztar", debug.folder / "release", "tiny-1.2")
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    debug.write("CMakeLists.txt", PROJECT.format(root=ROOT, archive=path, hash=digest))
    debug.write("user.cpp", "#include <tiny.hpp>\nint main() { return kTiny; }\n")
    return path


def configure(debug, *settings):
    """Returns the errors."""
    cmake = debug.start("cmake", "-GNinja", "-S.", "-Bbuild é", "-DDAPDBG_DOWNLOAD=ON", *settings)
    assert bool(cmake.finish()) == bool(cmake.err), cmake.err
    return " ".join(cmake.err.split())


def built_value(debug):
    assert debug.start("cmake", "--build", "build é").finish() == 0
    return subprocess.run(debug.folder / "build é/user").returncode


def test_the_pinned_release_is_downloaded_and_used(debug, archive):
    assert configure(debug) == ""
    assert built_value(debug) == 12


def test_another_download_is_refused_and_not_kept(debug, archive):
    genuine = archive.read_bytes()
    archive.write_text("<html>Sign in to this network</html>")
    assert "has the SHA-256" in configure(debug)
    archive.write_bytes(genuine)
    assert configure(debug) == ""


def test_with_no_network_the_error_gives_a_way_that_works(debug, archive):
    carried = debug.write("my archives/tiny.tar.gz", archive.read_bytes())
    archive.unlink()
    error = configure(debug)
    assert "needs tiny 1.2 or later. It is not installed, and the download failed" in error
    assert f"save file://{archive} as tiny.tar.gz in a folder" in error
    assert configure(debug, f"-DDAPDBG_ARCHIVES={carried.parent}") == ""
    assert built_value(debug) == 12
