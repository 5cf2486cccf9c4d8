//! Keeps glibc's allocator from holding on to memory that is free.
#![allow(unsafe_code)]

use std::time::Duration;

/// By default there is a heap for each thread, and large buffers stop being returned once one has been freed.
pub fn configure() {
    #[cfg(target_env = "gnu")]
    for (parameter, value) in
        [(libc::M_ARENA_MAX, 1), (libc::M_MMAP_THRESHOLD, 256 << 10), (libc::M_TRIM_THRESHOLD, 1 << 20)]
    {
        // SAFETY: it takes no pointer, and is called before there is a second thread.
        unsafe { libc::mallopt(parameter, value) };
    }
}

/// Returns to the kernel what a load or a burst has left free amid the heap, now and each minute.
pub async fn keep_trimmed() {
    loop {
        // SAFETY: it takes no pointer, and the allocator's own lock.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0)
        };
        tokio::time::sleep(Duration::from_secs(60)).await;
    }
}
