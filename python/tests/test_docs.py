import re
from pathlib import Path

import pytest

PAGES = ["README.md", *(f"docs/{name}.md" for name in "corrections histograms python random samples vectors".split())]


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    examples = re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / page).read_text(), re.DOTALL)
    assert examples
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(examples), page, "exec"), {})
