from ecc_core import manual
from ecc_core.isa import Op
from tests.support.command import ROOT


def test_the_instruction_set_page_is_current_and_whole():
    page = (ROOT / "docs" / "instructions.md").read_text("utf-8")
    assert page == manual.page()
    assert all(f"| {op.value} | {op.name} |" in page for op in Op)
