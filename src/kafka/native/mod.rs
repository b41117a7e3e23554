//! The calls of librdkafka's C interface that its Rust binding lacks, or makes too dear. All of Kafka's `unsafe` is here.

#![expect(unsafe_code)]

pub mod admin;
pub mod bearer;
pub mod headers;
pub mod queue;

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

/// An object of librdkafka's that is destroyed when this is dropped.
struct Owned<T> {
    pointer: NonNull<T>,
    destroy: unsafe extern "C" fn(*mut T),
}

impl<T> Owned<T> {
    /// # Safety
    ///
    /// `pointer` is null, or is the caller's to give to `destroy` once.
    unsafe fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self { pointer, destroy })
    }

    fn as_ptr(&self) -> *mut T {
        self.pointer.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is what `new` was promised.
        unsafe { (self.destroy)(self.as_ptr()) }
    }
}

/// Room for the reason that a call gives when it fails.
struct Complaint([u8; Self::SIZE]);

impl Complaint {
    const SIZE: usize = 256;

    fn new() -> Self {
        Self([0; Self::SIZE])
    }

    fn as_mut_ptr(&mut self) -> *mut c_char {
        self.0.as_mut_ptr().cast()
    }

    fn text(&self) -> String {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default().to_string_lossy().into_owned()
    }
}
