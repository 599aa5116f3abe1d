import os
import sys

import dapdbg

dapdbg.listen(int(sys.argv[1]))
print("joined", flush=True)
dapdbg.wait_for_client()
rank = os.environ["RANK"]
print(rank)  # @rank
