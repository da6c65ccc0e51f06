$ cat x
name: &a {x: 1, y: [2, "3"]}
other:
	<<: *a
	list:
	- *a
---
z: ~
