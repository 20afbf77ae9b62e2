"""The page's list of certificates."""

from playwright.sync_api import expect

from tests.support.waiting import wait_until


def test_an_operator_follows_the_notice_and_revokes_a_certificate(browser, tls_stack, rdi):
    own = tls_stack.certificate("operator", "*")
    with tls_stack.client(tls_stack.certificate(f"<b>{rdi}", rdi, days=5)) as client:
        wait_until(lambda: "certificate_expiring" in client.get("/v3/status").text)
        identity = {"origin": tls_stack.url, "certPath": own.certificate, "keyPath": own.key}
        with browser.new_context(client_certificates=[identity], ignore_https_errors=True) as tab:
            page = tab.new_page()
            page.goto(tls_stack.url)
            notice = page.locator(".item", has_text=f"{rdi}: a certificate is about to end")
            notice.get_by_role("link", name="See all").click()
            row = page.get_by_role("row").filter(has_text=f"<b>{rdi}")
            expect(row).to_contain_text("Expiring")
            row.get_by_role("button", name="Revoke…").click()
            page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
            expect(row).to_contain_text("Revoked")
        wait_until(lambda: client.get("/v3/rights").status_code == 401)
