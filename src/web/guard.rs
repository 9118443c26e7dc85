//! Who may ask: whoever has the token, by way of this server's own name and pages.

use std::{fs::File, hint::black_box, io::Read, path::Path, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderName, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::view::{PREFIX, bare_page};
use crate::{Error, Result};

/// Should any text ever get past the escaping, it can neither run nor fetch anything.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const PRECAUTIONS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
    // With `no-referrer`, a browser would give the page's own forms the origin `null`.
    (header::REFERRER_POLICY, "same-origin"),
];

pub(super) struct Guard {
    port: u16,
    token: String,
    /// A path that cannot be guessed, below which the page lives.
    ///
    /// A browser sends a host's cookies to all its ports, but only below the cookie's own path.
    pub prefix: String,
}

/// Where a request held the token.
enum Proof {
    Address,
    Cookie,
}

pub(super) async fn protect(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Response {
    let proof = guard.admit(&request);
    let answer = PREFIX.scope(guard.prefix.clone(), next.run(request));
    let response = match proof {
        Ok(Proof::Address) => {
            ([(header::SET_COOKIE, guard.cookie())], answer.await).into_response()
        }
        Ok(Proof::Cookie) => answer.await,
        Err((status, cause)) => {
            let advice =
                "Open the address that `planloom serve` printed. Each start makes a new one.";
            (status, bare_page(cause, advice)).into_response()
        }
    };
    (PRECAUTIONS, response).into_response()
}

impl Guard {
    pub(super) fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: random_hex::<32>()?, prefix: format!("/{}", random_hex::<16>()?) })
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    fn admit(&self, request: &Request) -> Result<Proof, (StatusCode, &'static str)> {
        let headers = request.headers();
        // A site that points its own name at 127.0.0.1 still has to send that name.
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok());
        let Some(host) = host.filter(|host| self.is_named(host)) else {
            return Err((StatusCode::FORBIDDEN, "That Host is not this server"));
        };
        let is_from_here = match headers.get(header::ORIGIN) {
            Some(origin) => *origin == format!("http://{host}"),
            None => request.method().is_safe(),
        };
        if !is_from_here {
            return Err((StatusCode::FORBIDDEN, "That Origin is not this server"));
        }
        let query = request.uri().query().unwrap_or_default().split('&');
        let cookies = headers.get_all(header::COOKIE).iter().map(|line| line.as_bytes());
        let cookies = cookies.flat_map(|line| line.split(|byte| *byte == b';'));
        if self.is_among(query, "token") {
            Ok(Proof::Address)
        } else if self.is_among(cookies.flat_map(str::from_utf8), &self.cookie_name()) {
            Ok(Proof::Cookie)
        } else {
            Err((StatusCode::UNAUTHORIZED, "This page needs its token"))
        }
    }

    fn is_named(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port == self.port.to_string()
    }

    /// Whether one of `pairs` is `name=TOKEN`.
    fn is_among<'a>(&self, pairs: impl Iterator<Item = &'a str>, name: &str) -> bool {
        let mut pairs = pairs.filter_map(|pair| pair.trim().split_once('='));
        pairs.any(|(key, value)| key == name && equal_in_constant_time(value, &self.token))
    }

    /// A browser keeps one jar for all ports, so each server needs a name of its own.
    fn cookie_name(&self) -> String {
        format!("planloom-{}", self.port)
    }

    fn cookie(&self) -> String {
        let Self { token, prefix, .. } = self;
        format!("{}={token}; Path={prefix}; HttpOnly; SameSite=Strict", self.cookie_name())
    }
}

fn random_hex<const BYTES: usize>() -> Result<String> {
    let source = Path::new("/dev/urandom");
    let mut bytes = [0; BYTES];
    let read = File::open(source).and_then(|mut file| file.read_exact(&mut bytes));
    read.map_err(Error::io("read", source))?;
    Ok(bytes.map(|byte| format!("{byte:02x}")).concat())
}

fn equal_in_constant_time(given: &str, secret: &str) -> bool {
    let pairs = given.bytes().zip(secret.bytes());
    given.len() == secret.len() && pairs.fold(0, |seen, (a, b)| black_box(seen | (a ^ b))) == 0
}
