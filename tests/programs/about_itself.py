import sys
import traceback

print(sys.argv, sys.path, __name__, globals().get("__file__"), __spec__ and __spec__.name)
print(sorted(globals()), sys.gettrace(), sys.getprofile())
print([frame.name for frame in traceback.extract_stack()])
if "fail" in sys.argv:
    raise ValueError("as it would without a debugger")
sys.exit(7)
