//! Admin requests on a client that is already connected. The Rust binding needs a client of its own for them, and drops
//! the broker's reason for a refusal.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_int};
use std::marker::PhantomData;
use std::time::Duration;

use anyhow::{Context, Result};
use rdkafka::ClientContext;
use rdkafka::bindings::{self as c, rd_kafka_ResourceType_t as Kind, rd_kafka_admin_op_t as Operation};
use rdkafka::client::Client;
use rdkafka::error::RDKafkaErrorCode as Code;

use super::{Complaint, Owned};

/// A topic to make. What is not given is left to the broker.
#[derive(Clone, Debug)]
pub struct NewTopic {
    pub name: String,
    pub partitions: Option<i32>,
    pub replication_factor: Option<i32>,
    pub settings: BTreeMap<String, String>,
}

/// What has settings.
#[derive(Clone, Copy, Debug)]
pub enum Resource<'a> {
    Topic(&'a str),
    Broker(i32),
}

/// Why a broker did not make a topic.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub code: Code,
    /// In the broker's own words.
    pub reason: String,
}

/// A request that is on its way, whose answer has a `T` for each item, in their order.
pub struct AdminCall<'c, T> {
    answers: Owned<c::rd_kafka_queue_t>,
    read: unsafe fn(*mut c::rd_kafka_event_t) -> Vec<T>,
    client: PhantomData<&'c ()>,
}

impl<'c, T> AdminCall<'c, T> {
    /// A request that is still to be sent, and its options.
    fn new<C: ClientContext>(
        client: &'c Client<C>,
        operation: Operation,
        timeout: Duration,
        read: unsafe fn(*mut c::rd_kafka_event_t) -> Vec<T>,
    ) -> Result<(Self, Owned<c::rd_kafka_AdminOptions_t>)> {
        let mut complaint = Complaint::new();
        // SAFETY: both objects are new, and the borrow keeps the client alive for as long as the queue.
        unsafe {
            let answers = Owned::new(c::rd_kafka_queue_new(client.native_ptr()), c::rd_kafka_queue_destroy);
            let options = c::rd_kafka_AdminOptions_new(client.native_ptr(), operation);
            let options = Owned::new(options, c::rd_kafka_AdminOptions_destroy);
            let (answers, options) = answers.zip(options).context("librdkafka lacks an admin request")?;
            let complaint = complaint.as_mut_ptr();
            c::rd_kafka_AdminOptions_set_request_timeout(options.as_ptr(), millis(timeout), complaint, Complaint::SIZE);
            Ok((Self { answers, read, client: PhantomData }, options))
        }
    }

    /// The answer, or why there will be none, if either comes within `wait`. One does by the request's timeout.
    pub fn poll(&self, wait: Duration) -> Option<Result<Vec<T>, Code>> {
        // SAFETY: the queue gets only this request's result, which is the kind of event that `read` takes.
        unsafe {
            let event = c::rd_kafka_queue_poll(self.answers.as_ptr(), millis(wait));
            let event = Owned::new(event, c::rd_kafka_event_destroy)?;
            Some(match Code::from(c::rd_kafka_event_error(event.as_ptr())) {
                Code::NoError => Ok((self.read)(event.as_ptr())),
                code => Err(code),
            })
        }
    }
}

/// Makes `topics`, or with `dry_run` only asks whether it could.
pub fn create_topics<'c, C: ClientContext>(
    client: &'c Client<C>,
    topics: &[NewTopic],
    dry_run: bool,
    timeout: Duration,
) -> Result<AdminCall<'c, Option<Refusal>>> {
    let (request, options) = AdminCall::new(client, Operation::RD_KAFKA_ADMIN_OP_CREATETOPICS, timeout, read_refusals)?;
    let topics = topics.iter().map(new_topic).collect::<Result<Vec<_>>>()?;
    let mut list = Vec::from_iter(topics.iter().map(Owned::as_ptr));
    let mut complaint = Complaint::new();
    let complaint = complaint.as_mut_ptr();
    // SAFETY: the topics and the options outlive the call, which copies them.
    unsafe {
        let options = options.as_ptr();
        c::rd_kafka_AdminOptions_set_operation_timeout(options, millis(timeout * 2 / 3), complaint, Complaint::SIZE);
        c::rd_kafka_AdminOptions_set_validate_only(options, dry_run.into(), complaint, Complaint::SIZE);
        c::rd_kafka_CreateTopics(client.native_ptr(), list.as_mut_ptr(), list.len(), options, request.answers.as_ptr());
    }
    Ok(request)
}

fn new_topic(topic: &NewTopic) -> Result<Owned<c::rd_kafka_NewTopic_t>> {
    let name = CString::new(topic.name.as_str())?;
    let partitions = topic.partitions.unwrap_or(-1);
    let replicas = topic.replication_factor.unwrap_or(-1);
    let mut complaint = Complaint::new();
    // SAFETY: the object is new, and it copies each text.
    unsafe {
        let new =
            c::rd_kafka_NewTopic_new(name.as_ptr(), partitions, replicas, complaint.as_mut_ptr(), Complaint::SIZE);
        let new = Owned::new(new, c::rd_kafka_NewTopic_destroy).with_context(|| complaint.text())?;
        for (key, value) in &topic.settings {
            let key = CString::new(key.as_str())?;
            let value = CString::new(value.as_str())?;
            c::rd_kafka_NewTopic_set_config(new.as_ptr(), key.as_ptr(), value.as_ptr());
        }
        Ok(new)
    }
}

/// # Safety
///
/// `event` is the result of a `CreateTopics` request.
unsafe fn read_refusals(event: *mut c::rd_kafka_event_t) -> Vec<Option<Refusal>> {
    // SAFETY: all that is read belongs to the event, and is copied.
    unsafe {
        let result = c::rd_kafka_event_CreateTopics_result(event);
        let refusal = |topic| {
            let code = Code::from(c::rd_kafka_topic_result_error(topic));
            let reason = text(c::rd_kafka_topic_result_error_string(topic)).unwrap_or_else(|| code.to_string());
            (code != Code::NoError).then_some(Refusal { code, reason })
        };
        list(|count| c::rd_kafka_CreateTopics_result_topics(result, count)).into_iter().map(refusal).collect()
    }
}

/// Asks for the settings in force on each resource. One that may not be described has none.
pub fn describe<'c, C: ClientContext>(
    client: &'c Client<C>,
    resources: &[Resource],
    timeout: Duration,
) -> Result<AdminCall<'c, BTreeMap<String, String>>> {
    let (request, options) =
        AdminCall::new(client, Operation::RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS, timeout, read_settings)?;
    let resources = resources.iter().map(new_resource).collect::<Result<Vec<_>>>()?;
    let mut list = Vec::from_iter(resources.iter().map(Owned::as_ptr));
    let answers = request.answers.as_ptr();
    // SAFETY: the resources and the options outlive the call, which copies them.
    unsafe {
        c::rd_kafka_DescribeConfigs(client.native_ptr(), list.as_mut_ptr(), list.len(), options.as_ptr(), answers)
    };
    Ok(request)
}

fn new_resource(resource: &Resource) -> Result<Owned<c::rd_kafka_ConfigResource_t>> {
    let (kind, name) = match *resource {
        Resource::Topic(name) => (Kind::RD_KAFKA_RESOURCE_TOPIC, CString::new(name)?),
        Resource::Broker(id) => (Kind::RD_KAFKA_RESOURCE_BROKER, CString::new(id.to_string())?),
    };
    // SAFETY: the object is new, and it copies the name.
    let new =
        unsafe { Owned::new(c::rd_kafka_ConfigResource_new(kind, name.as_ptr()), c::rd_kafka_ConfigResource_destroy) };
    new.with_context(|| format!("librdkafka cannot describe {resource:?}"))
}

/// # Safety
///
/// `event` is the result of a `DescribeConfigs` request.
unsafe fn read_settings(event: *mut c::rd_kafka_event_t) -> Vec<BTreeMap<String, String>> {
    // SAFETY: all that is read belongs to the event, and is copied.
    unsafe {
        let result = c::rd_kafka_event_DescribeConfigs_result(event);
        let setting = |entry| text(c::rd_kafka_ConfigEntry_name(entry)).zip(text(c::rd_kafka_ConfigEntry_value(entry)));
        let settings = |resource| {
            list(|count| c::rd_kafka_ConfigResource_configs(resource, count)).into_iter().filter_map(setting).collect()
        };
        list(|count| c::rd_kafka_DescribeConfigs_result_resources(result, count)).into_iter().map(settings).collect()
    }
}

/// Asks for the id of each topic. One that is missing has none, nor has any on a broker before Kafka 2.8.
pub fn topic_ids<'c, C: ClientContext>(
    client: &'c Client<C>,
    topics: &[String],
    timeout: Duration,
) -> Result<AdminCall<'c, Option<String>>> {
    let (request, options) = AdminCall::new(client, Operation::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, timeout, read_ids)?;
    let names = topics.iter().map(|name| CString::new(name.as_str())).collect::<Result<Vec<_>, _>>()?;
    let mut list = Vec::from_iter(names.iter().map(|name| name.as_ptr()));
    // SAFETY: the collection is new and copies the names. It and the options outlive the call, which copies them.
    unsafe {
        let topics = c::rd_kafka_TopicCollection_of_topic_names(list.as_mut_ptr(), list.len());
        let topics = Owned::new(topics, c::rd_kafka_TopicCollection_destroy).context("cannot list the topics")?;
        c::rd_kafka_DescribeTopics(client.native_ptr(), topics.as_ptr(), options.as_ptr(), request.answers.as_ptr());
    }
    Ok(request)
}

/// # Safety
///
/// `event` is the result of a `DescribeTopics` request.
unsafe fn read_ids(event: *mut c::rd_kafka_event_t) -> Vec<Option<String>> {
    /// Zero, in base64.
    const NO_ID: &str = "AAAAAAAAAAAAAAAAAAAAAA";
    // SAFETY: all that is read belongs to the event, and is copied. A description always has an id.
    unsafe {
        let result = c::rd_kafka_event_DescribeTopics_result(event);
        let id = |topic| {
            let id = text(c::rd_kafka_Uuid_base64str(c::rd_kafka_TopicDescription_topic_id(topic)));
            id.filter(|id| id != NO_ID && c::rd_kafka_TopicDescription_error(topic).is_null())
        };
        list(|count| c::rd_kafka_DescribeTopics_result_topics(result, count)).into_iter().map(id).collect()
    }
}

/// # Safety
///
/// `get` returns an array, and writes its length to its argument.
unsafe fn list<T>(get: impl FnOnce(*mut usize) -> *mut *const T) -> Vec<*const T> {
    let mut count = 0;
    let first = get(&raw mut count);
    // SAFETY: each index is within the array. An empty one may be null.
    (0..count).map(|index| unsafe { *first.add(index) }).collect()
}

/// # Safety
///
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: as promised.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

fn millis(duration: Duration) -> c_int {
    duration.as_millis().try_into().unwrap_or(c_int::MAX)
}
