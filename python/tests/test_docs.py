import re
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_run(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    examples = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / page).read_text(), re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(examples), page, "exec"), {})
