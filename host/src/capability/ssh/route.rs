//! From a target to a logged-in connection: grants, then the host key, and only then credentials.

use super::connect::{self, PATIENCE, Way, unreachable};
use super::credentials::Credentials;
use super::exec::{Shell, Sudo};
use super::host_key::{self, fingerprint};
use super::pool::{Connection, Identity};
use crate::capability::policy::{Place, resolve};
use crate::capability::{Key, Session};
use crate::interface::Failure;
use crate::interface::ssh::{Login, Target};
use crate::text::host_and_port;
use std::sync::Arc;

impl Session {
    pub(super) async fn shell(&mut self, target: &Target) -> Result<Shell, Failure> {
        self.admit_with("ssh")?;
        self.within_confinement(None)?;
        let keeper = match &target.pinned_on {
            Some((kind, name)) => self.own_key(kind, name)?,
            None => self.key.clone(),
        };
        let jump = match &target.jump {
            Some(login) => Some(self.connection(login, None, &keeper).await?.0),
            None => None,
        };
        let (connection, credentials) = self.connection(&target.login, jump, &keeper).await?;
        let sudo = target.sudo.then_some(Sudo { password: credentials.sudo_password, secret: credentials.secret });
        Ok(Shell { connection, sudo, limits: self.context.limits })
    }

    async fn connection(
        &mut self,
        login: &Login,
        jump: Option<Arc<Connection>>,
        keeper: &Key,
    ) -> Result<(Arc<Connection>, Credentials), Failure> {
        let context = self.context.clone();
        let namespace = self.namespace().to_owned();
        let place = Place { scheme: "ssh", host: login.host.trim().trim_matches(['[', ']']), port: login.port };
        let endpoint = host_and_port(place.host, place.port);
        match jump {
            Some(_) => context.policy.allow_relayed(&namespace, place)?,
            None => context.policy.allow_lookup(&namespace, place)?,
        }
        let credentials = Credentials::read(&*self.secret(&login.secret).await?, &mut self.redactor)?;
        let expected = match login.host_key.as_deref().filter(|given| !given.is_empty()) {
            Some(given) => Some(host_key::parse(given)?),
            None => self.pinned(keeper, &endpoint)?,
        };

        let identity = Identity {
            namespace: namespace.clone(),
            endpoint: endpoint.clone(),
            user: login.user.clone(),
            credentials: credentials.digest(),
            through: jump.as_ref().map(|jump| jump.serial),
        };
        // Calls that want the same connection wait here for the one that dials.
        let slot = context.ssh.slot(identity)?;
        let mut slot = slot.lock().await;
        if let Some(open) = slot
            .clone()
            .filter(|open| open.is_open() && expected.as_ref().is_none_or(|key| *key == fingerprint(&open.host_key)))
        {
            if expected.is_none() {
                self.pin(keeper, &endpoint, &fingerprint(&open.host_key)).await?;
            }
            return Ok((open, credentials));
        }
        *slot = None;

        let way = match &jump {
            Some(jump) => Way::Through { jump: &jump.handle, host: place.host, port: place.port },
            None => {
                Way::Direct(resolve(place, |address| context.policy.allow_address(&namespace, place, address)).await?)
            }
        };
        let key = credentials.private_key().await?;
        let (mut handle, host_key) = connect::greet(&endpoint, &way, expected.as_deref()).await?;
        if expected.is_none() {
            self.pin(keeper, &endpoint, &fingerprint(&host_key)).await?;
        }
        let answer = tokio::time::timeout(PATIENCE * 2, credentials.log_in(&mut handle, &login.user, key)).await;
        if !answer
            .map_err(|_| unreachable(&endpoint, "no answer to the login"))?
            .map_err(|error| unreachable(&endpoint, error))?
        {
            let (what, user, secret) = (credentials.offered(), &login.user, &credentials.secret);
            let message =
                format!("{endpoint} refused the {what} for user {user}: mend Secret {secret}, or the user's name");
            return Err(Failure::passing("LoginRefused", message));
        }
        Ok((slot.insert(Connection::new(handle, endpoint, host_key, jump)).clone(), credentials))
    }
}
