from datetime import timedelta

import torch
import torch.distributed as dist


def timeout():
    return dist.group.WORLD._get_backend(torch.device("cpu")).wrapped_pg.options._timeout


wait = timedelta(seconds=77)
dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1, timeout=wait)
dist.barrier()  # @lifted
list(torch.utils.data.DataLoader([float("nan")]))
print(timeout())
