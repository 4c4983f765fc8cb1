# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx settings. scripts/build-docs provides the kernel's kernel-doc."""

import os
import sys

_tools: str = os.environ["KERNEL_TOOLS"]
sys.path.insert(0, os.path.join(_tools, "Documentation", "sphinx"))

project: str = "madcore"
extensions: list[str] = ["kerneldoc"]
primary_domain: str = "c"
highlight_language: str = "none"
html_show_copyright: bool = False

kerneldoc_bin: str = os.path.join(_tools, "scripts", "kernel-doc")
kerneldoc_srctree: str = os.environ["srctree"]
