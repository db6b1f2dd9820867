"""Jobs of several processes, schedulers, and the choice of a GPU."""

import pytest

WAIT = (
    "[Rank {}] Watchdog caught collective operation timeout: WorkNCCL(SeqNum={}, OpType={}, NumelIn={}, NumelOut=1)\n"
)
LAST_LINE = "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n"
ECHO = "[rank0]: RuntimeError: Connection closed by peer [192.0.2.4]:16786\n"
ORDINAL = "RuntimeError: CUDA error: invalid device ordinal\n"
NO_GPU = "RuntimeError: No CUDA GPUs are available\n"
KILLED = "failed (exitcode: -9) local_rank: 1 (pid: 812) of binary: /usr/bin/python3\n"
COMPLETION = "NCCL WARN NET/IB : Got completion with error {}, opcode 1, len 0, vendor err 129\n"
BUS_ERROR = "RuntimeError: DataLoader worker (pid 7) is killed by signal: Bus error.\n"
FORKED = "RuntimeError: Cannot re-initialize CUDA in forked subprocess.\n"
NCCL = "RuntimeError: NCCL error in: ProcessGroupNCCL.cpp:1275, {}, NCCL version 2.18.1\n"
TWO_CARDS = """\
  Device 0: NVIDIA GeForce GT 730, compute capability 3.5
  Device 1: NVIDIA GeForce RTX 3080, compute capability 8.6
CUDA error: no kernel image is available for execution on the device
"""

# The text, its first cause, what the fix must hold, and what it must not.
TEXTS = [
    ("Received a dump signal due to a collective timeout from rank 3", "collective-timeout", "every rank", "dmesg"),
    (
        "srun ./solver\ncudaIpcOpenMemHandle failed: invalid argument",
        "launcher-misconfigured",
        "--gpu-bind=none",
        "P2P",
    ),
    ("OFI poll failed (ofi_events.c:1:Input/output error)", "rdma-fabric-unreachable", "--exclude", "NCCL"),
    ("nvidia-cuda-mps-server\nall CUDA-capable devices are busy or unavailable", "gpu-busy", "MPS_PIPE", "wait"),
    ("RuntimeError: Stop_waiting response is expected", "launcher-misconfigured", "--master_port", "nproc"),
    ("ValueError: Requested 4 GPUs but only 2 are available", "invalid-device-ordinal", "nvidia-smi -L", "install"),
    ("ImportError: DLL load failed: 页面文件太小", "host-out-of-memory", "paging file", "sudo"),
    ("Loading\n已杀死\n", "host-out-of-memory", "RAM", "MAX_JOBS"),
    ("cudaMallocHost failed: out of memory", "host-out-of-memory", "RAM", "nvidia-smi"),
    ("RuntimeError: received 0 items of ancdata", "shared-memory-too-small", "ulimit -n", "docker"),
    ("AssertionError: --batch-size must be multiple of WORLD_SIZE", "launcher-misconfigured", "multiple", "torchrun"),
    ("MIG mode is enabled\n" + NO_GPU, "mig-without-instance", "nvidia-smi -L", "every GPU"),
    ("MIG mode is enabled\nNo MIG devices found\n" + NO_GPU, "mig-without-instance", "-mig 0", "nvidia-smi -L"),
    ("NCCL WARN Could not find NIC for rank 2", "rdma-fabric-unreachable", "NCCL_IB_MERGE_NICS=0", "GID"),
    ("    resources: {}\n" + NO_GPU, "scheduler-gave-no-gpu", "nvidia.com/gpu: 1", "modprobe"),
    ("NVIDIA H100 80GB HBM3\nCUDA driver initialization failed", "fabric-manager-down", "fabricmanager", "spawn"),
    ("GPU 0: A100\nGPU 1: Quadro P620\nCUDNN_STATUS_EXECUTION_FAILED", "unusable-gpu-visible", "DEVICES=0", "BLOCKING"),
    ("Some NCCL operations have failed or timed out.", "collective-timeout", "same number", "dmesg"),
    ("CUDA_VISIBLE_DEVICES=NoDevFiles\n" + NO_GPU, "scheduler-gave-no-gpu", "--gres", "unset"),
    (
        "cudaMemcpyPeerAsync(to, 1, from, 0)\nCUDA error: an illegal memory access was encountered",
        "p2p-broken",
        "P2P",
        "--sync",
    ),
    ("    rows = read()\nMemoryError\nThe run took 3 s.", "host-out-of-memory", "RAM", "nvidia-smi"),
    (
        "ImportError: DLL load failed while importing _pywrap_tensorflow_internal: The paging file is too small",
        "host-out-of-memory",
        "paging",
        "CUDA",
    ),
    (
        "OOM when allocating tensor with shape[9,9] and type float on /device:CPU:0 by allocator cpu",
        "host-out-of-memory",
        "RAM",
        "nvidia-smi",
    ),
    (
        "Invalid CUDA 'device=0,1' requested.\ntorch.cuda.device_count(): 1",
        "invalid-device-ordinal",
        "device=0",
        "install",
    ),
    ("CUDA_ERROR_TOO_MANY_PEERS", "p2p-broken", "8 GPUs", "BLOCKING"),
    ("No OpKernel was registered to support Op 'NcclAllReduce'", "platform-unsupported", "HierarchicalCopy", "gloo"),
    ("RuntimeError: Socket Timeout", "nodes-cannot-connect", "--master_addr", "eth0"),
    (WAIT.format(1, 900, "ALLREDUCE", 1) + LAST_LINE, "collective-timeout", "timeout=timedelta", "P2P"),
    (WAIT.format(1, 1, "ALLGATHER", 1), "collective-timeout", "export NCCL_P2P_DISABLE=1", "pip"),
    (
        "NCCL_P2P_DISABLE=1 torchrun a.py\n" + WAIT.format(1, 1, "ALLGATHER", 1),
        "collective-timeout",
        "timedelta",
        "P2P",
    ),
    (
        WAIT.format(0, 9, "BROADCAST", 4) + WAIT.format(1, 9, "ALLREDUCE", 4),
        "collective-mismatch",
        "DETAIL",
        "timedelta",
    ),
    (WAIT.format(0, 9, "ALLREDUCE", 4) + WAIT.format(1, 9, "ALLREDUCE", 8), "collective-mismatch", "same sizes", "P2P"),
    (
        WAIT.format(0, 8, "BROADCAST", 4) + WAIT.format(1, 9, "ALLREDUCE", 4),
        "collective-timeout",
        "timedelta",
        "DETAIL",
    ),
    (WAIT.format(0, 900, "ALLREDUCE", 1) + KILLED, "collective-timeout", "timedelta", "swap"),
    (WAIT.format(0, 9, "ALLREDUCE", 1) + COMPLETION.format(12), "rdma-fabric-unreachable", "GID_INDEX=3", "timedelta"),
    ("NCCL_IB_GID_INDEX=3\n" + COMPLETION.format(12), "rdma-fabric-unreachable", "NCCL_IB_HCA", "GID_INDEX"),
    (COMPLETION.format(4), "rdma-fabric-unreachable", "NCCL_NET_GDR_LEVEL", "GID_INDEX"),
    ("NCCL WARN Call to ibv_reg_mr failed", "rdma-fabric-unreachable", "ulimit -l unlimited", "GID_INDEX"),
    (ECHO + KILLED + LAST_LINE, "host-out-of-memory", "swapon", "NCCL"),
    (ECHO + "[rank1]: RuntimeError: CUDA out of memory.\n" + LAST_LINE, "out-of-memory", "batch", "NCCL"),
    (ECHO + LAST_LINE, "cause-not-in-text", "first", "install"),
    (NCCL.format("unhandled system error") + LAST_LINE, "cause-not-in-text", "NCCL_DEBUG=INFO", "install"),
    (NCCL.format("invalid usage") + "Duplicate GPU detected", "launcher-misconfigured", "--nproc_per_node", "DEBUG"),
    ("Loading the model\nKilled\n", "host-out-of-memory", "more RAM", "MAX_JOBS"),
    ("running build_ext\nKilled\nninja: build stopped", "host-out-of-memory", "export MAX_JOBS=2", "num_workers"),
    (
        "MAX_JOBS=1 pip install .\ng++: fatal error: Killed signal terminated program cc1plus",
        "host-out-of-memory",
        "swapon",
        "MAX_JOBS",
    ),
    ("slurmstepd: error: Detected 2 oom_kill events in StepId=7.0", "host-out-of-memory", "--mem=", "swapon"),
    ("OSError: The paging file is too small (os error 1455)", "host-out-of-memory", "paging file", "sudo"),
    (BUS_ERROR, "shared-memory-too-small", "--shm-size", "emptyDir"),
    ("$ kubectl logs trainer\n" + BUS_ERROR, "shared-memory-too-small", "medium: Memory", "docker"),
    ("$ docker compose up\n" + BUS_ERROR, "shared-memory-too-small", "shm_size", "docker run"),
    (
        "accelerate launch a.py\nRuntimeError: Address already in use",
        "launcher-misconfigured",
        "--main_process_port",
        "--master_port",
    ),
    (
        "Traceback (most recent call last):\n  File \"fit.py\", line 3, in <module>\nKeyError: 'RANK'",
        "launcher-misconfigured",
        "--nproc_per_node=1 fit.py",
        "your_script",
    ),
    (
        "Total number of attention heads (28) must be divisible by tensor parallel size (8).",
        "launcher-misconfigured",
        "--tensor-parallel-size 4",
        "nproc",
    ),
    ("RuntimeError: Distributed package doesn't have NCCL built in", "platform-unsupported", 'backend="gloo"', "pip"),
    (
        "Expected to have finished reduction in the prior iteration",
        "collective-mismatch",
        "find_unused_parameters=True",
        "timedelta",
    ),
    (
        "The client socket has timed out after 60s while trying to connect to (node1, 29500).",
        "nodes-cannot-connect",
        "nc -zv node1 29500",
        "standalone",
    ),
    ("ifa != nullptr. Unable to find address for: eth9", "nodes-cannot-connect", "GLOO_SOCKET_IFNAME", "firewall"),
    ("CUDA error: peer access is not supported between these two devices", "p2p-broken", "NCCL_P2P_DISABLE=1", "grub"),
    ("#SBATCH --time=1:00:00\n" + NO_GPU, "scheduler-gave-no-gpu", "--gres=gpu:1", "install"),
    (
        "0/1 nodes are available: 1 Insufficient nvidia.com/gpu.",
        "scheduler-gave-no-gpu",
        "kubectl describe nodes",
        "docker run",
    ),
    (
        "CUDA_VISIBLE_DEVICES=0,1 accelerate launch a.py\n" + ORDINAL,
        "invalid-device-ordinal",
        "--num_processes 2",
        "nproc",
    ),
    (ORDINAL, "invalid-device-ordinal", "cuda:0", "install"),
    ('os.environ["CUDA_VISIBLE_DEVICES"] = "2"\n' + NO_GPU, "gpu-hidden", "delete that line", "unset"),
    ("$ CUDA_VISIBLE_DEVICES=-1 ./solver\n" + NO_GPU, "gpu-hidden", "from the command", "unset"),
    ("$ export CUDA_VISIBLE_DEVICES=-1\n" + NO_GPU, "gpu-hidden", "unset CUDA_VISIBLE_DEVICES", "from the command"),
    (TWO_CARDS, "unusable-gpu-visible", "export CUDA_VISIBLE_DEVICES=1", "TORCH"),
    ('File "/venv/celery/app/trace.py", line 4\n' + FORKED, "cuda-init-after-fork", "--pool=solo", "DataLoader"),
    (
        "Driver Version: 550.90.07\nError 802: system not yet initialized",
        "fabric-manager-down",
        "nvidia-fabricmanager-550",
        "NNN",
    ),
]


@pytest.mark.parametrize(("text", "cause", "held", "not_held"), TEXTS)
def test_a_text_gets_its_cause_and_cure(shell, text, cause, held, not_held):
    first = shell.json("explain", input=text)["findings"][0]
    fix = first["fix"]
    advice = " ".join([fix["summary"], *fix["commands"], *fix.get("remarks", [])])
    assert first["cause"] == cause
    assert held in advice and not_held not in advice


@pytest.mark.parametrize("echo", [ECHO, WAIT.format(0, 900, "ALLREDUCE", 1)])
def test_a_mistake_in_one_rank_is_not_blamed_on_the_others(shell, echo):
    assert shell.json("explain", input="[rank1]: KeyError: 'label'\n" + echo + LAST_LINE).problems == []
