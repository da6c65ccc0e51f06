// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#include "loader/trace/hooks.h"

#include "kprobes.skel.h"
#include "loader/system/sysfs.h"
#include "loader/trace/layout.h"
#include "typed.skel.h"
#include "util/units.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <unistd.h>

#define BIT(id) (1U << (id))

_Static_assert(KERNEL_HOOKS <= 32, "a set of hooks has 32 bits");

struct attachment {
	struct bpf_link *link;
	struct bpf_link *return_link;
	const char *mechanism;
	const char *name; /* of what it is attached to */
	bool pins;
	int program_fd;
	uint64_t missed_before; /* by programs that are gone */
	char problem[80];
	bool expected;
};

struct module {
	uint64_t load;	      /* that the hooks are attached to */
	uint64_t unseen_from; /* when a later load began; 0 if none is known */
};

struct hooks {
	struct maps *maps;
	struct emitter *out;
	bool may_pin;
	bool detached;
	bool layout_is_settled; /* for the modules that are loaded now */
	const char *btf_path;
	struct kernel_layout given; /* the usual offsets, and those of that file */

	struct bpf_object *kprobes;
	struct bpf_link *module_links[2];
	struct module modules[MODULES];
	struct attachment attachments[KERNEL_HOOKS];
	uint64_t scanned;

	struct device_samples samples;
	uint64_t sampled;
};

static struct bpf_program *program_of(const struct bpf_object *object, enum hook_id id)
{
	return program_named(object, hook_table[id].name);
}

static void note_attached(struct hooks *hooks, enum hook_id id, const struct bpf_program *program,
			  const char *mechanism, const char *name)
{
	struct attachment *attachment = &hooks->attachments[id];

	attachment->mechanism = mechanism;
	attachment->name = name;
	attachment->program_fd = fcntl(bpf_program__fd(program), F_DUPFD_CLOEXEC, 0);
}

static void note_problem(struct attachment *attachment, bool expected, const char *format,
			 const char *detail)
{
	attachment->expected = expected;
	snprintf(attachment->problem, sizeof(attachment->problem), format, detail);
}

/* Links keep their programs, so the object can go. Returns false if the @set did not load. */
static bool attach_typed_together(struct hooks *hooks, uint32_t set)
{
	struct bpf_object *typed = maps_open(typed_bpf__elf_bytes);
	struct bpf_program *program;
	bool loaded;

	if (!typed)
		return false;
	bpf_object__for_each_program(program, typed)
		bpf_program__set_autoload(program, false);
	for (enum hook_id id = 0; id < KERNEL_HOOKS; id++)
		if (set & BIT(id))
			bpf_program__set_autoload(program_of(typed, id), true);
	loaded = maps_load(hooks->maps, typed, NULL) == 0;
	for (enum hook_id id = 0; loaded && id < KERNEL_HOOKS; id++) {
		const struct hook *hook = &hook_table[id];
		struct attachment *attachment = &hooks->attachments[id];

		if (!(set & BIT(id)))
			continue;
		program = program_of(typed, id);
		attachment->link = bpf_program__attach(program);
		attachment->pins = attachment->link != NULL;
		if (attachment->link && hook->tracepoint)
			note_attached(hooks, id, program, "tracepoint", hook->tracepoint);
		else if (attachment->link)
			note_attached(hooks, id, program, "fentry", hook->name);
	}
	bpf_object__close(typed);
	return loaded;
}

/* One program that fails to load fails them all, so then each gets a try of its own. */
static void attach_typed(struct hooks *hooks, uint32_t set)
{
	if (!set || attach_typed_together(hooks, set) || !(set & (set - 1)))
		return;
	for (enum hook_id id = 0; id < KERNEL_HOOKS; id++)
		if (set & BIT(id))
			attach_typed_together(hooks, BIT(id));
}

static bool has_typed_target(struct kernel_btf *btf, const struct hook *hook)
{
	const struct btf *types =
		module_is_lustre(hook->module) ? NULL : module_btf(btf, hook->module);
	char name[64];

	if (!types)
		return false;
	if (!hook->tracepoint)
		return btf__find_by_name_kind(types, hook->name, BTF_KIND_FUNC) > 0;
	snprintf(name, sizeof(name), "btf_trace_%s", hook->tracepoint);
	return btf__find_by_name_kind(types, name, BTF_KIND_TYPEDEF) > 0;
}

static void attach_kprobe(struct hooks *hooks, enum hook_id id)
{
	const struct bpf_object *object = hooks->kprobes;
	const struct bpf_program *program = program_of(object, id);
	struct attachment *attachment = &hooks->attachments[id];
	const struct hook *hook = &hook_table[id];
	const char *name = hook->name;
	int err;

	attachment->link = bpf_program__attach_kprobe(program, false, name);
	if (!attachment->link && errno == ENOENT && hook->older_name) {
		name = hook->older_name;
		attachment->link = bpf_program__attach_kprobe(program, false, name);
	}
	if (attachment->link && hook->return_program)
		attachment->return_link = bpf_program__attach_kprobe(
			program_named(object, hook->return_program), true, name);
	if (attachment->link && (attachment->return_link || !hook->return_program))
		return note_attached(hooks, id, program, "kprobe", name);
	err = errno;
	bpf_link__destroy(attachment->link);
	attachment->link = NULL;
	if (err == ENOENT)
		note_problem(attachment, hook->optional, "this %s has no such function",
			     hooked_modules[hook->module]);
	else
		note_problem(attachment, false, "a kprobe failed: %s", strerror(err));
}

static void sample_devices(struct hooks *hooks)
{
	hooks->sampled = clock_ns(CLOCK_MONOTONIC);
	layout_sample_devices(program_named(hooks->kprobes, "ib_get_device_fw_str"),
			      hooks->maps->state, &hooks->samples);
}

/*
 * The kernel's own BTF is trusted. A file's is checked against the devices, and is set aside if
 * it is wrong about them, which returns false.
 */
static bool settle_layout(struct hooks *hooks, struct kernel_btf *btf)
{
	const struct btf *core = module_btf(btf, IB_CORE);
	const struct btf *cm = module_btf(btf, RDMA_CM);
	struct kernel_layout layout = hooks->given;
	bool matches = true;

	if (!core) {
		sample_devices(hooks);
		matches = hooks->samples.name_at == OFFSET_UNKNOWN ||
			  layout.device_name == OFFSET_UNKNOWN ||
			  layout.device_name == hooks->samples.name_at;
		if (!matches)
			layout = layout_usual();
		layout.device_name = hooks->samples.name_at;
	}
	if (core)
		layout_from_btf(&layout, core);
	if (cm)
		layout_from_btf(&layout, cm);
	hooks->maps->state->layout = layout;
	hooks->layout_is_settled = true;
	return matches;
}

static const char *sampled_name(const struct hooks *hooks, uint64_t device)
{
	for (size_t i = 0; i < hooks->samples.count; i++)
		if (hooks->samples.devices[i].address == device)
			return hooks->samples.devices[i].name;
	return NULL;
}

void hooks_name_device(struct hooks *hooks, struct record *record)
{
	const char *name = sampled_name(hooks, record->device);
	/* Sampling is slow, so a storm from a device that defies it prompts only one a second. */
	bool is_new = record->hook == HOOK_DEVICE_ADD;

	if ((is_new || !name) &&
	    record->time > hooks->sampled + (is_new || !hooks->samples.count ? 0 : LND_SEC)) {
		struct kernel_btf btf = { 0 };

		settle_layout(hooks, &btf);
		kernel_btf_free(&btf);
		name = sampled_name(hooks, record->device);
	}
	if (name)
		memcpy(record->name, name, sizeof(record->name));
}

bool hooks_attached(const struct hooks *hooks, enum hook_id id)
{
	return hooks->attachments[id].link;
}

/* @coming is the set of hooks that are about to be attached. */
static bool is_covered(const struct hooks *hooks, enum hook_id id, uint32_t coming)
{
	const struct hook *cover = hook_table[id].covered_by;

	return cover &&
	       (hooks_attached(hooks, cover - hook_table) || (coming & BIT(cover - hook_table)));
}

static uint64_t program_misses(int fd)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof(info);

	return bpf_obj_get_info_by_fd(fd, &info, &size) ? 0 : info.recursion_misses;
}

uint64_t hooks_missed(const struct hooks *hooks, enum hook_id id)
{
	const struct attachment *attachment = &hooks->attachments[id];

	/* A kprobe's program lasts as long as the tracer. */
	if (attachment->pins)
		return attachment->missed_before + program_misses(attachment->program_fd);
	return attachment->missed_before +
	       program_misses(bpf_program__fd(program_of(hooks->kprobes, id)));
}

static void detach(struct attachment *attachment)
{
	if (!attachment->link)
		return;
	bpf_link__destroy(attachment->link);
	bpf_link__destroy(attachment->return_link);
	if (attachment->pins)
		attachment->missed_before += program_misses(attachment->program_fd);
	close(attachment->program_fd);
	*attachment = (struct attachment){ .missed_before = attachment->missed_before };
}

/* Attach the hooks in @set. Returns false if the BTF file is wrong. */
static bool attach_set(struct hooks *hooks, uint32_t set)
{
	struct kernel_btf btf = { 0 };
	bool btf_matches = true;
	uint32_t typed = 0;

	for (enum hook_id id = 0; hooks->may_pin && id < KERNEL_HOOKS; id++)
		if ((set & BIT(id)) && !is_covered(hooks, id, typed) &&
		    has_typed_target(&btf, &hook_table[id]))
			typed |= BIT(id);
	attach_typed(hooks, typed);
	for (enum hook_id id = 0; id < KERNEL_HOOKS; id++) {
		if (!(set & BIT(id)))
			continue;
		if (is_covered(hooks, id, 0)) {
			detach(&hooks->attachments[id]);
			note_problem(&hooks->attachments[id], true, "%s sees these",
				     hook_table[id].covered_by->name);
		} else if (!hooks->attachments[id].link) {
			if (!hooks->layout_is_settled)
				btf_matches = settle_layout(hooks, &btf);
			attach_kprobe(hooks, id);
		}
	}
	kernel_btf_free(&btf);
	return btf_matches;
}

static void tell_of_hook(struct hooks *hooks, enum lnd_event_kind kind, enum hook_id id,
			 const char *cause)
{
	struct lnd_event ev;

	lnd_event_init(&ev, kind);
	LND_EVENT_SET_TEXT(&ev, name, hooks->attachments[id].name);
	LND_EVENT_SET_TEXT(&ev, cause, cause);
	emit(hooks->out, &ev, clock_ns(CLOCK_MONOTONIC));
}

/* Move @module on to @load. Returns the hooks that should now be attached. */
static uint32_t follow_module(struct hooks *hooks, enum module_id module, uint64_t load)
{
	uint32_t set = 0;

	hooks->modules[module].load = load;
	if (module == IB_CORE || module == RDMA_CM)
		hooks->layout_is_settled = false;
	for (enum hook_id id = 0; id < KERNEL_HOOKS; id++) {
		struct attachment *attachment = &hooks->attachments[id];

		if (hook_table[id].module != module)
			continue;
		if (attachment->link)
			tell_of_hook(hooks, LND_EV_HOOK_DETACHED, id, "module-unloaded");
		detach(attachment);
		if (!hook_is_wanted(&hook_table[id], hooks->out->filter))
			note_problem(attachment, true, "%s", "the filter leaves its events out");
		else if (load == NOT_LOADED)
			note_problem(attachment, true, "%s is not loaded", hooked_modules[module]);
		else
			set |= BIT(id);
	}
	return set;
}

static void tell_of_new_hooks(struct hooks *hooks, uint32_t set, uint64_t scanned_before)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	uint32_t modules = 0;

	for (enum hook_id id = 0; id < KERNEL_HOOKS; id++) {
		if (!(set & BIT(id)) || !hooks->attachments[id].link)
			continue;
		tell_of_hook(hooks, LND_EV_HOOK_ATTACHED, id, hooks->attachments[id].mechanism);
		modules |= BIT(hook_table[id].module);
	}
	for (enum module_id module = 0; module < MODULES; module++) {
		uint64_t from = hooks->modules[module].unseen_from;
		struct lnd_event ev;

		if (!(modules & BIT(module)))
			continue;
		hooks->modules[module].unseen_from = 0;
		lnd_event_init(&ev, LND_EV_BLIND);
		LND_EVENT_SET_TEXT(&ev, name, hooked_modules[module]);
		LND_EVENT_SET(&ev, duration_ns, now - (from ? from : scanned_before));
		emit(hooks->out, &ev, now);
	}
}

/* Returns the hooks to attach; *@starting tells whether a module is not ready for them yet. */
static uint32_t scan_modules(struct hooks *hooks, bool *starting)
{
	bool first = !hooks->scanned;
	uint32_t set = 0;

	hooks->scanned = clock_ns(CLOCK_MONOTONIC);
	for (enum module_id module = 0; module < MODULES; module++) {
		uint64_t load = module_current_load(module);

		if (load == STARTING) {
			*starting = true;
			load = NOT_LOADED;
		}
		if (first || load != hooks->modules[module].load)
			set |= follow_module(hooks, module, load);
	}
	return set;
}

bool hooks_rescan(struct hooks *hooks)
{
	uint64_t scanned_before = hooks->scanned;
	bool starting = false;
	uint32_t set = hooks->detached ? 0 : scan_modules(hooks, &starting);

	attach_set(hooks, set);
	tell_of_new_hooks(hooks, set, scanned_before);
	return starting;
}

enum module_id hooks_take_module(struct hooks *hooks, const struct record *record)
{
	enum module_id module = 0;

	while (module < MODULES && strcmp(record->name, hooked_modules[module]) != 0)
		module++;
	if (module == MODULES || record->hook != HOOK_MODULE_LOAD)
		return module;
	/* A scan may have found this load already. */
	if (!hooks->modules[module].unseen_from &&
	    (hooks->modules[module].load == NOT_LOADED || record->time > hooks->scanned))
		hooks->modules[module].unseen_from = record->time;
	return module;
}

int hooks_open(const struct tracer_opts *opts, bool may_pin, struct maps *maps, struct emitter *out,
	       struct hooks **result, struct lnd_error *why)
{
	struct hooks *hooks = calloc(1, sizeof(*hooks));
	int err = 0;

	if (!hooks)
		return lnd_fail(why, -ENOMEM, "out of memory");
	*hooks = (struct hooks){ .maps = maps,
				 .out = out,
				 .may_pin = may_pin,
				 .btf_path = opts->btf_path,
				 .given = layout_usual(),
				 .kprobes = maps_open(kprobes_bpf__elf_bytes) };
	if (!hooks->kprobes)
		err = lnd_fail(why, -errno, "cannot open the BPF programs: %s", strerror(errno));
	if (!err && opts->btf_path)
		err = layout_from_file(&hooks->given, opts->btf_path, why);
	if (!err)
		err = maps_load(maps, hooks->kprobes, why);
	if (err) {
		hooks_close(hooks);
		return err;
	}
	maps->state->layout = layout_usual();
	*result = hooks;
	return 0;
}

int hooks_attach(struct hooks *hooks, struct lnd_error *why)
{
	const char *problem = NULL;
	bool starting = false;
	uint32_t set;

	hooks->module_links[0] = bpf_program__attach(program_named(hooks->kprobes, "module_load"));
	hooks->module_links[1] = bpf_program__attach(program_named(hooks->kprobes, "module_free"));
	if ((!hooks->module_links[0] || !hooks->module_links[1]) && sysfs_exists("/proc/modules"))
		return lnd_fail(why, -errno, "cannot follow the loading of modules: %s",
				strerror(errno));
	set = scan_modules(hooks, &starting);
	if (!attach_set(hooks, set))
		return lnd_fail(
			why, -EINVAL,
			"%s does not describe the loaded ib_core: it has a device's name at byte %d, and the devices have it at %d; use the BTF of this very build, or leave --btf out",
			hooks->btf_path, hooks->given.device_name, hooks->samples.name_at);
	for (enum hook_id id = KERNEL_HOOKS; id--;) {
		if (hooks->attachments[id].link)
			return 0;
		if (!hooks->attachments[id].expected)
			problem = hooks->attachments[id].problem;
	}
	if (!problem)
		return 0;
	return lnd_fail(why, -ENOTSUP,
			"no hook could be attached (%s); the kernel needs CONFIG_KPROBE_EVENTS",
			problem);
}

void hooks_detach(struct hooks *hooks)
{
	hooks->detached = true;
	for (enum hook_id id = 0; id < KERNEL_HOOKS; id++)
		detach(&hooks->attachments[id]);
	for (size_t i = 0; i < 2; i++) {
		bpf_link__destroy(hooks->module_links[i]);
		hooks->module_links[i] = NULL;
	}
}

void hooks_close(struct hooks *hooks)
{
	if (!hooks)
		return;
	hooks_detach(hooks);
	bpf_object__close(hooks->kprobes);
	free(hooks);
}

void hooks_status(const struct hooks *hooks, enum hook_id id, struct hook_status *out)
{
	const struct attachment *attachment = &hooks->attachments[id];

	*out = (struct hook_status){ .name = attachment->link ? attachment->name :
								hook_table[id].name,
				     .module = hooked_modules[hook_table[id].module],
				     .purpose = hook_table[id].purpose,
				     .mechanism = attachment->mechanism,
				     .problem = attachment->link ? NULL : attachment->problem,
				     .missing = !attachment->link && !attachment->expected,
				     .pins = attachment->pins };
}
