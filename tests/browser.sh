# shellcheck shell=bash
# For tests of a page in a real browser, on top of tests/lib.sh.
. tests/lib.sh
command -v chromium >/dev/null || skip "chromium is not installed"

# probe PAGE: once it has loaded, run the script on standard input, whose "found" goes to $tmp/found.
probe() {
	cat "$1" - >"$tmp/page.html" <<END
<script>
addEventListener('load', () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const texts = selector => all(selector).map(element => element.textContent);
  const box = selector => document.querySelector(selector).getBoundingClientRect();
  const shown = () => all('#events tbody tr').filter(row => !row.hidden).map(row => row.id);
$(cat)
  document.title = 'found:' + btoa(String.fromCharCode(...new TextEncoder().encode(JSON.stringify(found))));
});
</script>
END
	HOME=$tmp expect 0 chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage \
		--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' --no-proxy-server \
		--user-data-dir="$tmp/profile" --window-size=1400,800 --dump-dom "file://$tmp/page.html"
	sed -n 's/.*<title>found:\([^<]*\)<.*/\1/p' "$tmp/out" | base64 -d >"$tmp/found"
}
