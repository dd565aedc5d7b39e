//! Connecting by a URL whose password appears in no message.

use std::fmt;
use std::time::Duration;

use native_tls::{Certificate, TlsConnector};
use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::{Client, Config};
use postgres_native_tls::MakeTlsConnector;
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorKind, Result};
use crate::tables::hive::unescape;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// The settings that decide how values are spelt, and what a literal means.
const SPELLING: &str = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3; \
                        SET standard_conforming_strings = on";

/// A database, and the way into it. It displays without credentials.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Database {
    /// The URL without what the client library does not know.
    url: String,
    ssl_mode: Option<String>,
    root_certificates: Option<String>,
    /// The host, the port and the name.
    place: String,
}

fn invalid(message: impl fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, format!("the PostgreSQL URL {message}"))
}

impl Database {
    pub(super) fn new(url: &str) -> Result<Self> {
        let is_url = url.starts_with("postgres://") || url.starts_with("postgresql://");
        if is_url && url.matches('@').count() > 1 {
            return Err(invalid("has a second `@`; write one in a name or a password as `%40`"));
        }
        let host_start = url.find('@').unwrap_or(0);
        let (start, settings, separator) = match url[host_start..].find('?') {
            Some(at) if is_url => (&url[..=host_start + at], &url[host_start + at + 1..], "&"),
            _ if is_url => (url, "", "&"),
            _ => ("", url, " "),
        };
        let mut settings: Vec<_> = settings.split(separator).collect();
        let mut take = |name: &str| {
            let found = settings.extract_if(.., |setting| setting.starts_with(name)).last()?;
            Some(if is_url {
                unescape(&found[name.len()..])
            } else {
                found[name.len()..].trim_matches('\'').to_owned()
            })
        };
        let (ssl_mode, root_certificates) = (take("sslmode="), take("sslrootcert="));
        let url = format!("{start}{}", settings.join(separator));
        let mut database = Self { url, ssl_mode, root_certificates, place: String::new() };
        let config = database.config()?;
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => config
                .get_hostaddrs()
                .first()
                .map(ToString::to_string)
                .ok_or_else(|| invalid("names no host"))?,
        };
        let port = config.get_ports().first().unwrap_or(&5432);
        database.place = format!("{host}:{port}/{}", config.get_dbname().unwrap_or_default());
        Ok(database)
    }

    fn config(&self) -> Result<Config> {
        // The library's message could quote a piece of the password.
        let mut config: Config = self.url.parse().map_err(|_| {
            invalid("is not valid, or has an unknown setting; it looks like `postgres://user:password@host:5432/database`")
        })?;
        if let (None, Ok(password)) = (config.get_password(), std::env::var("PGPASSWORD")) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("sparkrs");
        }
        Ok(config)
    }

    /// Gives `sslmode` and `sslrootcert` the meanings that they have in libpq.
    fn tls(&self, config: &mut Config) -> Result<TlsConnector> {
        let roots = self.root_certificates.as_deref();
        let default = if roots == Some("system") { "verify-full" } else { "prefer" };
        let (mode, checks_issuer, checks_name) = match self.ssl_mode.as_deref().unwrap_or(default) {
            "disable" => (SslMode::Disable, false, false),
            "allow" | "prefer" => (config.get_ssl_mode(), roots.is_some(), false),
            "require" => (SslMode::Require, roots.is_some(), false),
            "verify-ca" => (SslMode::Require, true, false),
            "verify-full" => (SslMode::Require, true, true),
            _ => {
                return Err(invalid(
                    "has an `sslmode` other than disable, prefer, require, verify-ca and verify-full",
                ));
            }
        };
        config.ssl_mode(mode);
        let file = roots.filter(|&roots| roots != "system");
        // Anyone can get a certificate for some name from an authority that the system trusts.
        let checks_name = checks_name || checks_issuer && file.is_none();
        let mut builder = TlsConnector::builder();
        builder
            .danger_accept_invalid_certs(!checks_issuer)
            .danger_accept_invalid_hostnames(!checks_name);
        let failed =
            |error| Error::new(ErrorKind::InvalidArgument, format!("cannot set up TLS: {error}"));
        if let Some(file) = file {
            let pem = std::fs::read(file).map_err(|error| Error::from(error).at(file))?;
            builder.disable_built_in_roots(true);
            for certificate in Certificate::stack_from_pem(&pem).map_err(failed)? {
                builder.add_root_certificate(certificate);
            }
        }
        builder.build().map_err(failed)
    }

    pub(super) fn connect(&self) -> Result<Client> {
        let mut config = self.config()?;
        let tls = MakeTlsConnector::new(self.tls(&mut config)?);
        let mut client = config.connect(tls).map_err(self.failed())?;
        client.batch_execute(SPELLING).map_err(self.failed())?;
        Ok(client)
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.place.rsplit('/').next() == other.place.rsplit('/').next()
    }

    /// Turns an error of the client's into one of ours.
    pub(super) fn failed(&self) -> impl Fn(postgres::Error) -> Error {
        move |error| {
            let Some(reported) = error.as_db_error() else {
                let cause = std::error::Error::source(&error).map(|cause| format!(": {cause}"));
                return Error::new(ErrorKind::Io, format!("{error}{}", cause.unwrap_or_default()))
                    .at(self);
            };
            let kind = match (reported.code(), &reported.code().code()[..2]) {
                (&SqlState::UNDEFINED_TABLE | &SqlState::INVALID_SCHEMA_NAME, _) => {
                    ErrorKind::NotFound
                }
                (&SqlState::INSUFFICIENT_PRIVILEGE, _) => ErrorKind::Io,
                (_, "22" | "23") => ErrorKind::BadRow,
                (_, "42") => ErrorKind::InvalidArgument,
                _ => ErrorKind::Io,
            };
            let parts = [Some(reported.message()), reported.detail(), reported.where_()];
            Error::new(kind, Vec::from_iter(parts.into_iter().flatten()).join("; ")).at(self)
        }
    }

    /// Turns an error in the midst of a `COPY` into one of ours.
    pub(super) fn interrupted(&self) -> impl Fn(std::io::Error) -> Error {
        move |error| {
            error.downcast().map_or_else(|other| Error::from(other).at(self), self.failed())
        }
    }
}

impl fmt::Display for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PostgreSQL at {}", self.place)
    }
}
