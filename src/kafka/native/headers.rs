//! A record's headers as bytes. The Rust binding panics at a name that is not UTF-8, which any producer can write.

use std::ffi::CStr;
use std::{ptr, slice};

use rdkafka::bindings as c;
use rdkafka::message::BorrowedMessage;

/// Each header's name and value.
pub fn headers<'m>(message: &'m BorrowedMessage) -> impl Iterator<Item = (&'m [u8], Option<&'m [u8]>)> {
    const FOUND: c::rd_kafka_resp_err_t = c::rd_kafka_resp_err_t::RD_KAFKA_RESP_ERR_NO_ERROR;
    let mut list = ptr::null_mut();
    // SAFETY: the message lives, and owns the list.
    let has_headers = unsafe { c::rd_kafka_message_headers(message.ptr(), &raw mut list) } == FOUND;
    (0..).map_while(move |index| {
        let mut name = ptr::null();
        let mut value = ptr::null();
        let mut size = 0;
        // SAFETY: a header that is found has a C string for its name, and a value that is null or of this size. Both
        // live as long as the message.
        unsafe {
            let is_found = has_headers
                && c::rd_kafka_header_get_all(list, index, &raw mut name, &raw mut value, &raw mut size) == FOUND;
            let value = (!value.is_null()).then(|| slice::from_raw_parts(value.cast(), size));
            is_found.then(|| (CStr::from_ptr(name).to_bytes(), value))
        }
    })
}
