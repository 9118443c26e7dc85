//! A request, as it waits in a plan's inbox.

use uuid::Uuid;

use crate::lifecycle::Request;

/// A request in a plan's inbox.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Envelope {
    /// Names this request, so that it can be removed once it is handled.
    pub id: Uuid,
    /// What is asked. It serialises as JSON.
    pub request: Request,
}

impl Envelope {
    /// The request with this id.
    pub fn new(id: Uuid, request: Request) -> Self {
        Self { id, request }
    }
}

impl From<Request> for Envelope {
    /// The request, with an id of its own.
    fn from(request: Request) -> Self {
        Self::new(Uuid::now_v7(), request)
    }
}
