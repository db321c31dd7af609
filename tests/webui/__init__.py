import pytest

pytest.register_assert_rewrite("tests.webui.browser.looking", "tests.webui.clients")
