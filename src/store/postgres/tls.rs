//! TLS that takes the certificates which libpq takes.
//!
//! Postgres's own manual makes certificates that rustls would refuse: of X.509 version 1, with the
//! host only in their common name, or that are their own root.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, CryptoProvider, WebPkiSupportedAlgorithms, aws_lc_rs},
    pki_types::{
        CertificateDer, PrivateKeyDer, ServerName, SignatureVerificationAlgorithm,
        SubjectPublicKeyInfoDer, UnixTime, pem::PemObject,
    },
    server::ParsedCertificate,
    sign::{CertifiedKey, SingleCertAndKey},
};
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::{
    Certificate,
    der::{
        Decode, Encode,
        oid::db::{rfc4519::COMMON_NAME, rfc5280::ID_CE_SUBJECT_ALT_NAME},
    },
};

use crate::plan::error::Source;

pub(super) struct Tls {
    pub trust: Trust,
    /// The files of the client's own certificate, and of its key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

/// Which root certificates a server's own must lead to.
pub(super) enum Trust {
    /// None: any server is accepted, and the connection is only encrypted.
    Anyone,
    System,
    File {
        path: PathBuf,
        checks_name: bool,
    },
}

impl Tls {
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, Source> {
        let provider = Arc::new(aws_lc_rs::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let builder = ClientConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()?;
        let verifier = |roots| Arc::new(Verifier { algorithms, roots });
        let builder = match &self.trust {
            Trust::Anyone => builder.dangerous().with_custom_certificate_verifier(verifier(None)),
            Trust::System => {
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
                builder.with_root_certificates(store)
            }
            Trust::File { path, checks_name } => {
                let certificates = certificates("sslrootcert", path)?;
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(certificates.iter().cloned());
                let roots = Roots { certificates, store, checks_name: *checks_name };
                builder.dangerous().with_custom_certificate_verifier(verifier(Some(roots)))
            }
        };
        Ok(MakeRustlsConnect::new(match &self.identity {
            Some((certificate, key)) => {
                builder.with_client_cert_resolver(Arc::new(identity(&provider, certificate, key)?))
            }
            None => builder.with_no_client_auth(),
        }))
    }
}

/// `parameter` names the file in an error.
fn certificates(parameter: &str, path: &Path) -> Result<Vec<CertificateDer<'static>>, Source> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    read.map_err(|cause| format!("cannot read the {parameter} {}: {cause}", path.display()).into())
}

fn identity(
    provider: &CryptoProvider,
    chain: &Path,
    key: &Path,
) -> Result<SingleCertAndKey, Source> {
    let name = key.display();
    let private = PrivateKeyDer::from_pem_file(key)
        .map_err(|cause| format!("cannot read the sslkey {name}: {cause}"))?;
    let file = key.metadata()?;
    // libpq's rule: only root may share a key, and only with a group.
    let too_open = if file.uid() == 0 { 0o037 } else { 0o077 };
    if file.mode() & too_open != 0 {
        return Err(format!("other users can read the sslkey {name}; run chmod 600 on it").into());
    }
    let signer = provider.key_provider.load_private_key(private)?;
    Ok(CertifiedKey::new(certificates("sslcert", chain)?, signer).into())
}

#[derive(Debug)]
struct Verifier {
    algorithms: WebPkiSupportedAlgorithms,
    /// With none, any certificate will do, as long as the server holds its key.
    roots: Option<Roots>,
}

#[derive(Debug)]
struct Roots {
    certificates: Vec<CertificateDer<'static>>,
    store: RootCertStore,
    checks_name: bool,
}

impl Roots {
    /// Whether `server` is itself a root, or is a version 1 certificate that a root has signed.
    fn vouch_for(
        &self,
        server: &CertificateDer<'_>,
        now: UnixTime,
        algorithms: &[&dyn SignatureVerificationAlgorithm],
    ) -> Result<bool, Error> {
        let parsed = parse(server)?;
        let body = &parsed.tbs_certificate;
        let [start, end] = [body.validity.not_before, body.validity.not_after]
            .map(|time| time.to_unix_duration().as_secs());
        let signed = body.to_der().map_err(bad_encoding)?;
        let is_signed_by = |root: &CertificateDer<'_>| {
            is_signed(root, &signed, parsed.signature.raw_bytes(), algorithms).unwrap_or(false)
        };
        let is_root = self.certificates.iter().any(|root| root.as_ref() == server.as_ref());
        let is_known =
            is_root || (body.extensions.is_none() && self.certificates.iter().any(is_signed_by));
        Ok(is_known && (start..=end).contains(&now.as_secs()))
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let all = self.algorithms.all;
        if !roots.vouch_for(server, now, all)? {
            let parsed = ParsedCertificate::try_from(server)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots.store,
                intermediates,
                now,
                all,
            )?;
        }
        if roots.checks_name && !has_only_common_name(&parse(server)?, &name.to_str()) {
            verify_server_name(&ParsedCertificate::try_from(server)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let of_scheme = self.algorithms.mapping.iter().find(|(scheme, _)| *scheme == signed.scheme);
        let algorithms = of_scheme.map_or(&[][..], |(_, algorithms)| algorithms);
        if is_signed(server, message, signed.signature(), algorithms)? {
            return Ok(HandshakeSignatureValid::assertion());
        }
        Err(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        server: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = public_key(server)?;
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// Whether `certificate` lists no other names, and has `host` as its common name.
fn has_only_common_name(certificate: &Certificate, host: &str) -> bool {
    let body = &certificate.tbs_certificate;
    let mut extensions = body.extensions.iter().flatten();
    let mut names = body.subject.0.iter().flat_map(|part| part.0.iter());
    let has_other_names = extensions.any(|extension| extension.extn_id == ID_CE_SUBJECT_ALT_NAME);
    let common_name = names.find(|name| name.oid == COMMON_NAME);
    !has_other_names
        && common_name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.as_bytes()))
}

/// Whether the key of `signer` made `signature`, by any of `algorithms`.
fn is_signed(
    signer: &CertificateDer<'_>,
    message: &[u8],
    signature: &[u8],
    algorithms: &[&dyn SignatureVerificationAlgorithm],
) -> Result<bool, Error> {
    let key = public_key(signer)?;
    let key = webpki::RawPublicKeyEntity::try_from(&key).map_err(bad_encoding)?;
    Ok(algorithms.iter().any(|it| key.verify_signature(*it, message, signature).is_ok()))
}

fn public_key(certificate: &CertificateDer<'_>) -> Result<SubjectPublicKeyInfoDer<'static>, Error> {
    let key = parse(certificate)?.tbs_certificate.subject_public_key_info;
    Ok(key.to_der().map_err(bad_encoding)?.into())
}

fn parse(certificate: &CertificateDer<'_>) -> Result<Certificate, Error> {
    Certificate::from_der(certificate).map_err(bad_encoding)
}

fn bad_encoding<E>(_: E) -> Error {
    CertificateError::BadEncoding.into()
}
