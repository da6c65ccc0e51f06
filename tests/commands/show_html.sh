#!/bin/bash
# show --html in a real browser: lanes, zooming, and hostile text that stays text.
. tests/browser.sh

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
TZ=UTC-5:30 expect 0 "$lndtrace" show --html "$tmp/events"
has "$tmp/out" 'from 2026-01-31 17:30:00 UTC\+05:30'
has "$tmp/out" '>17:30:02.000000<'
lacks "$tmp/out" 'https?:|<link|src="'

probe "$tmp/out" <<'END'
  const middle = selector => box(selector).left + box(selector).width / 2;
  const mouse = (type, clientX) =>
    all('.lane .track')[0].dispatchEvent(new MouseEvent(type, {clientX, bubbles: true}));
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
END

quoted=$(jq -n --arg evil "$evil" '$evil')
holds "$tmp/found" '.[0] | .owned == false and .images == 0 and .scripts == 2'
holds "$tmp/found" ".[0] | .detail == $quoted and .tooltip == \"log-message: \" + $quoted"
holds "$tmp/found" ".[0].lanes == [[${quoted}[:60], 1], [\"192.0.2.1@o2ib\", 5], [\"198.51.100.1@o2ib1\", 1]]"
holds "$tmp/found" '.[0] | .misplaced < 3 and .outage > 0.47 and .outage < 0.49 and .traffic == ["4 KiB/s"]'
holds "$tmp/found" '.[0] | .ticks[8] == "17:30:08" and .zoomed == ["e2", "e3"] and (.whole | length) == 7'

# Seven hours of readings, with two troubles late in them. Each event of a peer goes on the rail to
# its net, if the host has just one.
jq -nc '
	def at($seconds): {time: ($seconds + 1769853600 | todate), host: "oss"} + .;
	({event: "ni-up", nid: ("192.0.2.1@o2ib", "198.51.100.1@o2ib1", "198.51.100.9@o2ib1")} | at(0)),
	(range(1; 25200) as $t | ({event: "ni-stats", nid: "192.0.2.1@o2ib", sent_bytes: ($t * 1024)},
		if $t == 21600 then {event: "timeout", peer: "192.0.2.2@o2ib"} else empty end,
		if $t == 24000 then {event: "timeout", peer: ("192.0.2.2@o2ib", "198.51.100.2@o2ib1")},
			{event: "eviction", peer: "192.0.2.2@o2ib"} else empty end) | at($t))' >"$tmp/hours"
TZ=UTC expect 0 "$lndtrace" show --html "$tmp/hours"
probe "$tmp/out" <<'END'
  const found = {
    lanes: all('.lane').map(lane => [lane.querySelector('b').textContent, lane.querySelectorAll('a').length]),
    buttons: texts('#views button'),
    ticks: texts('.axis span'),
    opens: shown().length,
    rates: [...new Set(all('.traffic').map(bar => bar.title))],
    barsInView: all('.traffic').filter(bar => bar.getBoundingClientRect().left > box('.axis .track').left &&
      bar.getBoundingClientRect().right < box('.axis .track').right + 1).length,
  };
  all('#views button')[1].click();
  found.other = texts('#events tbody tr:not([hidden]) td:first-child');
  all('#views button')[0].click();
  found.whole = texts('.axis span');
END
holds "$tmp/found" '.[0].lanes == [["192.0.2.1@o2ib", 3], ["198.51.100.1@o2ib1", 1],
	["198.51.100.9@o2ib1", 1], ["to peers on o2ib1", 1], ["whole node", 1]]'
holds "$tmp/found" '.[0] | .buttons == ["Everything", "16:00:00", "16:40:00"] and .opens == 3'
holds "$tmp/found" '.[0] | (.ticks | index("16:40:00")) and .rates == ["1 KiB/s"] and .barsInView >= 9'
holds "$tmp/found" '.[0] | .other == ["16:00:00.000000"] and .whole[:2] == ["10:00", "11:00"]'

# The clock is set back at 01:00 UTC on 25 October, and forward at 01:00 UTC on 29 March.
clock_shows() {
	printf '{"event":"port-err","time":"2026-%s:00Z"}\n' "$1T00:10" "$1T02:00" >"$tmp/change"
	TZ=CET-1CEST,M3.5.0,M10.5.0/3 expect 0 "$lndtrace" show --html "$tmp/change"
	probe "$tmp/out" <<<"zoom(...whole); const found = [texts('#events td:first-child'), texts('.axis span').join(' ')];"
	holds "$tmp/found" ".[0] == $2"
}
clock_shows 10-25 '[["02:10:00.000000", "03:00:00.000000 UTC+01:00"], "02:15 02:30 02:45 02:00 02:15 02:30 02:45 03:00"]'
clock_shows 03-29 '[["01:10:00.000000", "04:00:00.000000 UTC+02:00"], "01:15 01:30 01:45 03:00 03:15 03:30 03:45 04:00"]'

seq 20003 | sed 's/.*/{"event":"lost","count":&}/' >"$tmp/storm"
expect 0 "$lndtrace" show --html "$tmp/storm"
has "$tmp/err" '20000 events, and 3 later ones did not fit'
has "$tmp/out" '3 later events did not fit'
