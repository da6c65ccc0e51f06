#!/bin/bash
# show --html in a real browser: lanes, zooming, and hostile text that stays text.
. tests/lib.sh
command -v chromium >/dev/null || skip "chromium is not installed"

evil='"><img src=x onerror=window.owned=1></script><script>window.owned=1</script>&amp;'
jq -nc --arg evil "$evil" '
	{device: "mlx5_0", port: 1} as $port | {nid: "192.0.2.1@o2ib"} as $ni
	| [{event: "conn-up", nid: "198.51.100.1@o2ib1", device: "mlx5_1", port: 1},
	   {event: "fault-start", fault: $evil} + $port,
	   {event: "port-err"} + $port,
	   {event: "ni-down", cause: $evil} + $port + $ni,
	   {event: "log-message", host: $evil[:60], device: $evil[:60], detail: $evil},
	   {event: "fault-end"} + $port,
	   {event: "ni-up"} + $ni,
	   {event: "ni-stats", sent_bytes: 0} + $ni,
	   {event: "ni-stats", sent_bytes: 4096} + $ni]
	| to_entries[] | {time: "2026-01-31T12:00:0\(.key)Z", host: "client"} + .value' >"$tmp/events"
expect 0 "$lndtrace" show --html "$tmp/events"
lacks "$tmp/out" 'https?:|<link|src="'

cat "$tmp/out" - >"$tmp/page.html" <<'PROBE'
<script>
addEventListener('load', () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const box = selector => document.querySelector(selector).getBoundingClientRect();
  const middle = selector => box(selector).left + box(selector).width / 2;
  const mouse = (type, clientX) =>
    all('.lane .track')[0].dispatchEvent(new MouseEvent(type, {clientX, bubbles: true}));
  const shown = () => all('tbody tr').filter(row => !row.hidden).map(row => row.id);
  const found = {
    owned: 'owned' in window,
    images: all('img').length,
    scripts: all('script').length,
    lanes: all('.lane').map(lane => [lane.querySelector('b').textContent, lane.querySelectorAll('a').length]),
    detail: all('#e4 td').pop().textContent,
    tooltip: all('a[href="#e4"]')[0].title,
    misplaced: Math.abs(box('.outage').left - middle('a[href="#e2"]')) +
      Math.abs(box('.outage').right - middle('a[href="#e6"]')),
    outage: box('.outage').width / box('.lane .track').width,
    traffic: all('.traffic').map(bar => bar.title),
    ticks: all('.axis span').map(tick => tick.textContent),
  };
  mouse('mousedown', middle('a[href="#e2"]') - 9);
  mouse('mouseup', middle('a[href="#e3"]') + 9);
  found.zoomed = shown();
  mouse('dblclick', 0);
  found.whole = shown();
  document.title = 'found:' + btoa(JSON.stringify(found));
});
</script>
PROBE
HOME=$tmp expect 0 chromium --headless --no-sandbox --disable-gpu --disable-dev-shm-usage \
	--disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' --no-proxy-server \
	--user-data-dir="$tmp/profile" --window-size=1400,800 --dump-dom "file://$tmp/page.html"
sed -n 's/.*<title>found:\([^<]*\)<.*/\1/p' "$tmp/out" | base64 -d >"$tmp/found"

quoted=$(jq -n --arg evil "$evil" '$evil')
holds "$tmp/found" '.[0] | .owned == false and .images == 0 and .scripts == 2'
holds "$tmp/found" ".[0] | .detail == $quoted and .tooltip == \"log-message: \" + $quoted"
holds "$tmp/found" ".[0].lanes == [[${quoted}[:60], 1], [\"192.0.2.1@o2ib\", 5], [\"198.51.100.1@o2ib1\", 1]]"
holds "$tmp/found" '.[0] | .misplaced < 3 and .outage > 0.47 and .outage < 0.49 and .traffic == ["4 KiB/s"]'
holds "$tmp/found" '.[0] | .ticks[8] == "8 s" and .zoomed == ["e2", "e3"] and (.whole | length) == 7'

seq 20003 | sed 's/.*/{"event":"lost","count":&}/' >"$tmp/storm"
expect 0 "$lndtrace" show --html "$tmp/storm"
has "$tmp/err" 'first 20000 events, and 3 more did not fit'
has "$tmp/out" '3 later events did not fit'
