"""Prints instance_types.txt from moto's copy of EC2's catalogue. Run it with the lab's Python."""

from importlib.metadata import version
from typing import Any

from moto.ec2.models.instance_types import INSTANCE_TYPES


def row(name: str, kind: dict[str, Any]) -> str:
    # A slice of a GPU is listed with a count of 0.
    cards = kind.get("GpuInfo", {}).get("Gpus", [])
    gpus = sum(max(card["Count"], 1) for card in cards if card["Manufacturer"] == "NVIDIA")
    is_arm = any(arch.startswith("arm64") for arch in kind["ProcessorInfo"]["SupportedArchitectures"])
    cores, memory = kind["VCpuInfo"]["DefaultVCpus"], kind["MemoryInfo"]["SizeInMiB"]
    return f"{name} {cores} {memory} {gpus} {'arm64' if is_arm else 'amd64'}"


if __name__ == "__main__":
    print(f"# Answers of DescribeInstanceTypes, as collected by moto {version('moto')} (Apache-2.0, getmoto.org).")
    print("# Written by instance_types.py. The columns are: type, vCPUs, MiB of memory, NVIDIA GPUs, architecture.")
    for name, kind in sorted(INSTANCE_TYPES.items()):
        print(row(name, kind))
