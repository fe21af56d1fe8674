"""Packs the files that `emotrace init` copies into the wheel and the sdist."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackTemplate(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return  # It reads them from the checkout.
        root = Path(self.root)
        template = runpy.run_path(str(root / "pipeline/emotrace/project/template.py"))
        folder = f"emotrace/{template['PACKED_FOLDER']}/" if self.target_name == "wheel" else ""
        for name in template["template_files"](root):
            build_data["force_include"][str(root / name)] = folder + name
