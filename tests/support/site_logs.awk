# A site's syslog: each of `hosts` clients starts, and negotiates its queue depth with ten servers.
# Those named in `lose` lose their link; every client loses the server numbered in `dead`.
# With `dir`, each client has a file of its own there.
function say(second, words) {
	line = sprintf("2026-03-01T%02d:%02d:%02d+0000 %s kernel: %s", second / 3600, second / 60 % 60, second % 60, host, words)
	if (dir)
		print line >(dir "/" host)
	else
		print line
}

BEGIN {
	for (i = 0; i < hosts; i++) {
		host = sprintf("cn%05d", i)
		nid = sprintf("10.1.%d.%d@o2ib", i / 250, i % 250 + 1)
		say(i % 600, "LNet: Added LNI " nid " [32/256/0/180]")
		for (s = 1; s <= 10; s++)
			say(700 + i % 600 + s, "LNet: 9:0:(o2iblnd_cb.c:1:kiblnd_check_reconnect()) 10.0.0." s "@o2ib: reconnect (queue depth), 12, 12, msg_size: 4096, queue_depth: 32/8, max_frags: 257/257")
		if (index(" " lose " ", " " host " ")) {
			say(9000, "mlx5_core 0000:3b:00.0 ib0: Link down")
			say(9000, "LNet: 17:0:(o2iblnd.c:1:kiblnd_set_ni_fatal_on()) Fatal device error for NI " nid)
		}
		if (dead) {
			say(9050 + i % 40, "LNetError: 9:0:(o2iblnd_cb.c:1:kiblnd_check_txs_locked()) Timed out tx: active_txs(WSQ:010), 19 seconds")
			say(9050 + i % 40, "LNetError: 9:0:(o2iblnd_cb.c:2:kiblnd_check_conns()) Timed out RDMA with 10.0.0." dead "@o2ib (51): c: 7, oc: 0, rc: 8")
			say(9060 + i % 40, "Lustre: fs-OST0001-osc-ffff9a: Connection to fs-OST0001 (at 10.0.0." dead "@o2ib) was lost; in progress operations using this service will wait for recovery to complete")
		}
		if (dir)
			close(dir "/" host)
	}
	for (s = 1; s <= 10; s++) {
		host = sprintf("oss%02d", s)
		say(0, "LNet: Added LNI 10.0.0." s "@o2ib [8/256/0/180]")
	}
}
