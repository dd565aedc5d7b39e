//! What the system tells of the memory of the machine and of this process.

fn system_setting(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` only reads system settings.
    usize::try_from(unsafe { libc::sysconf(name) }).unwrap_or(usize::MAX)
}

fn page_size() -> usize {
    system_setting(libc::_SC_PAGESIZE)
}

/// The machine's memory, or the limit of the process's control group if that is less.
pub fn available_memory() -> usize {
    let machine = system_setting(libc::_SC_PHYS_PAGES).saturating_mul(page_size());
    let groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = groups.lines().flat_map(|line| {
        let (root, file, group) = match line.split_once(":memory:") {
            Some((_, group)) => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            None => ("/sys/fs/cgroup", "memory.max", line.strip_prefix("0::").unwrap_or("/")),
        };
        std::path::Path::new(group).ancestors().filter_map(move |group| {
            let limit =
                std::fs::read_to_string(format!("{root}{}/{file}", group.display())).ok()?;
            limit.trim().parse::<usize>().ok()
        })
    });
    limits.fold(machine, usize::min)
}

/// The resident size of the process, where the system tells it.
pub(super) fn resident_size() -> Option<usize> {
    let sizes = std::fs::read_to_string("/proc/self/statm").ok()?;
    sizes.split(' ').nth(1)?.parse::<usize>().ok()?.checked_mul(page_size())
}
