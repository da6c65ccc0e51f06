// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/probe_sites.h"

#include "bpf/probe_site.h"
#include "loader/trace/maps.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

/* BPF_FUNC_get_attach_cookie, which RHEL 8's kernel headers lack. */
#define GET_ATTACH_COOKIE 174

#define NT_STAPSDT 3

struct found {
	uint64_t probe, semaphore; /* offsets in the file */
	struct probe_site site;
};

bool probe_sites_are_needed(void)
{
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, GET_ATTACH_COOKIE, NULL) == 0;
}

/* In the order of pt_regs. */
static const char *const register_names[] = {
#if defined(__x86_64__)
	"%r15", "%r14", "%r13", "%r12", "%rbp", "%rbx", "%r11", "%r10",
	"%r9",	"%r8",	"%rax", "%rcx", "%rdx", "%rsi", "%rdi",
#elif defined(__aarch64__)
	"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",	 "x7",	"x8",  "x9",  "x10",
	"x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	"x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30",
#endif
	NULL
};

/* As in "8@%rax -8@%rdi". */
static int read_arguments(const char *text, struct probe_site *site)
{
	char name[16];
	int used;

	for (size_t i = 0; *text; i++, text += used) {
		size_t at = 0;

		text += *text == '-';
		if (i == MAX_PROBE_ARGUMENTS || sscanf(text, "8@%15s %n", name, &used) != 1)
			return -ENOEXEC;
		while (register_names[at] && strcmp(register_names[at], name) != 0)
			at++;
		if (!register_names[at])
			return -ENOEXEC;
		site->registers[i] = at * sizeof(uint64_t);
	}
	return 0;
}

static uint64_t file_offset(Elf *elf, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}

/* A note has three addresses, then the provider, the probe and the arguments as strings. */
static int read_note(Elf *elf, const char *note, size_t size, const char *probe, struct found *out)
{
	struct {
		uint64_t probe, base, semaphore;
	} addresses;
	char names[16];
	size_t names_size = (size_t)snprintf(names, sizeof(names), "lnd%c%s", '\0', probe) + 1;

	if (size <= sizeof(addresses) + names_size || note[size - 1] ||
	    memcmp(note + sizeof(addresses), names, names_size) != 0)
		return -ENOENT;
	memcpy(&addresses, note, sizeof(addresses));
	out->probe = file_offset(elf, addresses.probe);
	out->semaphore = file_offset(elf, addresses.semaphore);
	return out->probe ? read_arguments(note + sizeof(addresses) + names_size, &out->site) :
			    -ENOENT;
}

/* liblnd has one site for each probe. */
static int find_site(Elf *elf, const char *probe, struct found *out)
{
	Elf_Scn *section = NULL;
	int err = -ENOENT;

	while (err == -ENOENT && (section = elf_nextscn(elf, section))) {
		size_t next = 0, name_at, note_at;
		GElf_Shdr header;
		Elf_Data *data;
		GElf_Nhdr note;

		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_NOTE)
			continue;
		data = elf_getdata(section, NULL);
		while (err == -ENOENT && data &&
		       (next = gelf_getnote(data, next, &note, &name_at, &note_at)))
			if (note.n_type == NT_STAPSDT)
				err = read_note(elf, (const char *)data->d_buf + note_at,
						note.n_descsz, probe, out);
	}
	return err;
}

static int find_in_file(const char *path, const char *probe, struct found *out)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	Elf *elf;
	int err;

	if (fd < 0)
		return -errno;
	elf = elf_begin(fd, ELF_C_READ, NULL);
	err = elf ? find_site(elf, probe, out) : -ENOENT;
	elf_end(elf);
	close(fd);
	return err;
}

static int publish(const struct bpf_object *programs, bool is_op, const struct found *found)
{
	int map = bpf_object__find_map_fd_by_name(programs, "probe_sites");
	__u32 key = PROBE_SITE_KEY(found->probe, is_op);
	struct probe_site other;

	if (!bpf_map_lookup_elem(map, &key, &other))
		return memcmp(&other, &found->site, sizeof(other)) ? -EEXIST : 0;
	return bpf_map_update_elem(map, &key, &found->site, BPF_ANY);
}

struct bpf_link *probe_site_attach(const struct bpf_object *programs, const char *probe,
				   const char *path, pid_t pid)
{
	LIBBPF_OPTS(bpf_uprobe_opts, opts);
	struct found found = { 0 };
	int err = find_in_file(path, probe, &found);

	if (!err)
		err = publish(programs, !strcmp(probe, "op"), &found);
	if (err) {
		errno = -err;
		return NULL;
	}
	opts.ref_ctr_offset = found.semaphore;
	return bpf_program__attach_uprobe_opts(program_named(programs, probe), pid, path,
					       found.probe, &opts);
}
