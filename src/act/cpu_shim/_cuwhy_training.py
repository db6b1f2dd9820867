"""Turns off the options of a training loop that need a GPU, and that torch would refuse or warn about."""

import os
from typing import Any

from _cuwhy_patching import Function, find, force_arguments, replace, torch, wrap

PLAIN_OPTIMIZER = {"fused": False, "capturable": False}


def disable_mixed_precision() -> None:
    # Where torch.amp has a class, the other spellings derive from it.
    autocast = "autocast" if find("autocast") else "cuda.amp.autocast"
    scaler = "amp.GradScaler" if find("amp.GradScaler") else "cuda.amp.GradScaler"
    # Even when disabled, some releases warn about any other device or dtype.
    force_arguments(autocast + ".__init__", enabled=False, device_type="cpu", dtype=torch.bfloat16)
    force_arguments(scaler + ".__init__", enabled=False)


def restoring_plain_groups(original: Function) -> Function:
    def restore(optimizer: Any, state: Any) -> None:
        original(optimizer, state)
        for group in optimizer.param_groups:
            group.update((option, value) for option, value in PLAIN_OPTIMIZER.items() if option in group)

    return restore


def use_plain_optimizers() -> None:
    for name, member in list(vars(torch.optim).items()):
        if isinstance(member, type):
            force_arguments("optim." + name + ".__init__", **PLAIN_OPTIMIZER)
    # A checkpoint brings back the options that it was saved with.
    wrap("optim.Optimizer.__setstate__", restoring_plain_groups)


def data_parallel(
    module: Any, inputs: Any, device_ids: Any = None, output_device: Any = None, dim: int = 0, module_kwargs: Any = None
) -> Any:
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))


def run_parallel_code_on_cpu() -> None:
    # The DataParallel class needs nothing: seeing no GPU, it only calls its .module.
    replace("nn.parallel.data_parallel", data_parallel)
    force_arguments("distributed.init_process_group", backend="gloo", pg_options=None, device_id=None)
    force_arguments("distributed.new_group", backend="gloo", pg_options=None, device_id=None)
    force_arguments("distributed.barrier", device_ids=None)
    force_arguments("nn.parallel.DistributedDataParallel.__init__", device_ids=None, output_device=None)
    # SyncBatchNorm has no CPU form. BatchNorm has the same parameters.
    replace("nn.SyncBatchNorm.convert_sync_batchnorm", staticmethod(lambda module, process_group=None: module))


def install() -> None:
    disable_mixed_precision()
    use_plain_optimizers()
    run_parallel_code_on_cpu()
    force_arguments("utils.data.DataLoader.__init__", pin_memory=False, pin_memory_device="")
    force_arguments("autograd.profiler.profile.__init__", use_cuda=False, use_device=None)
    # Compiled code would hide the guilty line.
    os.environ["TORCH_COMPILE_DISABLE"] = "1"
