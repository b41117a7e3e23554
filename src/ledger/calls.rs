//! The tree of contract calls that a transaction made.
//!
//! The host reports each call with an `fn_call` diagnostic event, but only a success with an `fn_return`. A failure
//! shows in what follows: every event names the contract that was running, so one that names an outer contract has
//! unwound the calls inside it. That cannot tell a contract from its own callee, as a wallet's `__check_auth` is when
//! the wallet is called. There the host's report to the caller does, since it names the call that failed.

use stellar_xdr as xdr;
use stellar_xdr::{HostFunction, ScVal};

use super::{Network, Operation, Strkey, Transaction, symbol};

/// One call of a contract's function.
#[derive(Clone, Debug)]
pub(crate) struct Call<'a> {
    /// The place of the call that made it.
    pub parent: Option<u32>,
    pub depth: u32,
    /// The calling contract, or else the operation's source account.
    pub caller: Strkey<'a>,
    pub contract: xdr::ScAddress,
    pub function: &'a [u8],
    pub arguments: &'a [ScVal],
    pub outcome: Outcome<'a>,
    /// Whether what it did was undone, by its own failure, an outer call's or the transaction's.
    pub rolled_back: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Outcome<'a> {
    /// With its result, if the meta has that.
    Returned(Option<&'a ScVal>),
    /// With the reason, if the meta has that.
    Failed(Option<Failure<'a>>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Failure<'a> {
    pub error: &'a xdr::ScError,
    /// What the host said where the error arose.
    pub message: Option<&'a [u8]>,
}

impl<'a> Failure<'a> {
    /// An error is reported again by each frame that it passes. The first report says why.
    fn after(self, earlier: Option<Self>) -> Self {
        let first_message = earlier.filter(|earlier| earlier.error == self.error).and_then(|earlier| earlier.message);
        Self { message: first_message.or(self.message), ..self }
    }
}

/// An operation's calls, in the order in which they began.
#[derive(Debug, Default)]
pub(crate) struct Calls<'a> {
    pub list: Vec<Call<'a>>,
    /// Whether the diagnostic events account for all of them.
    pub is_complete: bool,
}

impl<'a> Operation<'_, 'a> {
    /// The contract calls that it made. Without diagnostic events, only the one that it asks for is known.
    pub(crate) fn calls(&self, network: &Network) -> Calls<'a> {
        let xdr::OperationBody::InvokeHostFunction(op) = self.body else { return Calls::default() };
        let transaction = self.transaction;
        let caller = self.source.unmuxed();
        let mut trace = Trace { source: caller, list: Vec::new(), open: Vec::new(), host_failure: None };
        transaction.diagnostic_events().iter().for_each(|diagnostic| trace.read(&diagnostic.event));

        let is_traced = !trace.list.is_empty();
        if let Some((contract, function, arguments)) = requested(&op.host_function, network) {
            let is_it = |call: &&mut Call| call.depth == 0 && call.contract == contract && call.function == function;
            // A contract from before constructors has none to call, which a trace shows by its silence.
            let is_sure = transaction.diagnostic_events().is_empty()
                || matches!(op.host_function, HostFunction::InvokeContract(_));
            match trace.list.iter_mut().find(is_it) {
                Some(call) => call.arguments = arguments,
                None if !is_traced && is_sure => trace.begin(None, contract, function, arguments),
                None => {}
            }
        }
        let result = transaction.return_value().filter(|_| matches!(op.host_function, HostFunction::InvokeContract(_)));
        // The host stops writing events when they take too much memory, though the call goes on.
        let is_cut_short = transaction.successful && !trace.open.is_empty();
        Calls { list: trace.finish(transaction.successful, result), is_complete: is_traced && !is_cut_short }
    }
}

impl<'a> Transaction<'a> {
    /// What its host function returned, if it succeeded.
    fn return_value(&self) -> Option<&'a ScVal> {
        use xdr::TransactionMeta::{V0, V1, V2, V3, V4};
        match &self.meta.value {
            V0(_) | V1(_) | V2(_) => None,
            V3(meta) => Some(&meta.soroban_meta.as_ref()?.return_value).filter(|_| self.successful),
            V4(meta) => meta.soroban_meta.as_ref()?.return_value.as_ref(),
        }
    }
}

/// The contract, the function and the arguments of the call that a host function asks for.
fn requested<'a>(function: &'a HostFunction, network: &Network) -> Option<(xdr::ScAddress, &'a [u8], &'a [ScVal])> {
    match function {
        HostFunction::InvokeContract(call) => Some((call.contract_address.clone(), &call.function_name, &call.args)),
        HostFunction::CreateContractV2(creation) if creation.executable != xdr::ContractExecutable::StellarAsset => {
            let id = network.contract_id(creation.contract_id_preimage.clone());
            Some((contract_address(id), b"__constructor", &creation.constructor_args))
        }
        HostFunction::CreateContractV2(_) | HostFunction::CreateContract(_) | HostFunction::UploadContractWasm(_) => {
            None
        }
    }
}

fn contract_address(id: [u8; 32]) -> xdr::ScAddress {
    xdr::ScAddress::Contract(xdr::ContractId(id.into()))
}

/// A call that has not ended.
struct Frame<'a> {
    index: usize,
    /// The error that it will end with, unless it goes on.
    failure: Option<Failure<'a>>,
}

struct Trace<'a> {
    source: Strkey<'a>,
    list: Vec<Call<'a>>,
    /// Innermost last.
    open: Vec<Frame<'a>>,
    /// The first error outside any contract, or the one that the host function is said to have failed with.
    host_failure: Option<Failure<'a>>,
}

impl<'a> Trace<'a> {
    fn read(&mut self, event: &'a xdr::ContractEvent) {
        // The list also has copies of contracts' own events, whose topics are theirs to choose.
        if event.type_ != xdr::ContractEventType::Diagnostic {
            return;
        }
        let xdr::ContractEventBody::V0(body) = &event.body;
        let Some((name, topics)) = body.topics.split_first() else { return };
        let running = event.contract_id.as_ref();
        match (symbol(name).unwrap_or_default(), topics) {
            (b"fn_call", [ScVal::Bytes(callee), ScVal::Symbol(function)]) => {
                let Ok(callee) = callee.as_slice().try_into() else { return };
                self.begin(running, contract_address(callee), function, arguments(&body.data));
            }
            (b"fn_return", [ScVal::Symbol(function)]) => {
                let is_it = |call: &Call| is_running(call, running) && call.function == function.as_slice();
                let Some(depth) = self.open.iter().rposition(|frame| is_it(&self.list[frame.index])) else { return };
                self.unwind(depth + 1, None);
                if let Some(frame) = self.open.pop() {
                    self.list[frame.index].outcome = Outcome::Returned(Some(&body.data));
                }
            }
            (b"error", [ScVal::Error(error)]) => self.fail(running, error, arguments(&body.data)),
            (b"host_fn_failed", [ScVal::Error(error)]) => {
                self.host_failure = Some(Failure { error, message: None }.after(self.host_failure));
            }
            _ => {}
        }
    }

    fn begin(
        &mut self,
        caller: Option<&'a xdr::ContractId>,
        contract: xdr::ScAddress,
        function: &'a [u8],
        arguments: &'a [ScVal],
    ) {
        let depth = if caller.is_some() { self.frames_up_to(caller).unwrap_or(self.open.len()) } else { 0 };
        self.unwind(depth, None);
        let parent = self.open.last_mut().map(|frame| {
            frame.failure = None;
            frame.index as u32
        });
        self.open.push(Frame { index: self.list.len(), failure: None });
        self.list.push(Call {
            parent,
            depth: depth as u32,
            caller: caller.map_or(self.source, Strkey::from),
            contract,
            function,
            arguments,
            outcome: Outcome::Failed(None),
            rolled_back: false,
        });
    }

    /// If `failure` tells the running contract that a call of its own has failed, ends that call and returns its error.
    fn end_failed_callee(
        &mut self,
        running: Option<&xdr::ContractId>,
        failure: Failure<'a>,
        report: &'a [ScVal],
    ) -> Option<Failure<'a>> {
        let (function, account, error) = match (failure.message?, report) {
            (b"failed account authentication with error", [_, ScVal::Address(account), ScVal::Error(error)]) => {
                (&b"__check_auth"[..], Some(account), Some(error))
            }
            (b"contract call failed" | b"contract try_call failed", [_, ScVal::Symbol(function), ..]) => {
                (function.as_slice(), None, None)
            }
            _ => return None,
        };
        let depth = self.open.iter().rposition(|frame| {
            let call = &self.list[frame.index];
            let caller = call.parent.map(|parent| &self.list[parent as usize]);
            call.function == function
                && account.is_none_or(|account| call.contract == *account)
                && caller.map_or(running.is_none(), |caller| is_running(caller, running))
        })?;
        // The caller of `__check_auth` gets a general error, with the true one beside it.
        let seen = error.map_or(failure, |error| Failure { error, message: None });
        let frame = &mut self.open[depth];
        frame.failure = frame.failure.filter(|own| error.is_none_or(|error| own.error == error));
        self.unwind(depth, Some(seen))
    }

    /// `report` is the error's message, and the values that it is about.
    fn fail(&mut self, running: Option<&xdr::ContractId>, error: &'a xdr::ScError, report: &'a [ScVal]) {
        let message = if let [ScVal::String(text), ..] = report { Some(text.as_slice()) } else { None };
        let failure = Failure { error, message };
        let of_callee = self.end_failed_callee(running, failure, report);
        let Some(depth) = self.frames_up_to(running) else {
            self.host_failure = Some(failure.after(self.host_failure));
            return;
        };
        let inner = self.unwind(depth, Some(failure)).or(of_callee);
        let frame = &mut self.open[depth - 1];
        let is_caught = failure.message == Some(b"contract try_call failed");
        frame.failure = (!is_caught).then(|| failure.after(inner.or(frame.failure)));
    }

    /// How many calls are open, up to the innermost of this contract.
    fn frames_up_to(&self, contract: Option<&xdr::ContractId>) -> Option<usize> {
        self.open.iter().rposition(|frame| is_running(&self.list[frame.index], contract)).map(|place| place + 1)
    }

    /// Fails all open calls but the outermost `depth`, and returns the error of the last. One that reported no error
    /// itself gets what was `seen` from outside, or else that of the call inside it.
    fn unwind(&mut self, depth: usize, seen: Option<Failure<'a>>) -> Option<Failure<'a>> {
        let mut inner = None;
        for frame in self.open.drain(depth..).rev() {
            inner = frame.failure.or(seen).map(|failure| failure.after(inner)).or(inner);
            self.list[frame.index].outcome = Outcome::Failed(inner);
        }
        inner
    }

    fn finish(mut self, successful: bool, result: Option<&'a ScVal>) -> Vec<Call<'a>> {
        if successful {
            let has_failed = |frame: &Frame| frame.failure.is_some();
            let first_failed = self.open.iter().skip(1).position(has_failed).map_or(self.open.len(), |place| place + 1);
            self.unwind(first_failed, None);
            for (depth, frame) in self.open.drain(..).enumerate() {
                self.list[frame.index].outcome = Outcome::Returned(result.filter(|_| depth == 0));
            }
        } else if let Some(top) = self.open.first_mut() {
            top.failure = self.host_failure.map(|failure| failure.after(top.failure)).or(top.failure);
            self.unwind(0, self.host_failure);
        }
        for index in 0..self.list.len() {
            let call = &self.list[index];
            let with_outer = call.parent.map_or(!successful, |parent| self.list[parent as usize].rolled_back);
            self.list[index].rolled_back = with_outer || matches!(call.outcome, Outcome::Failed(_));
        }
        self.list
    }
}

fn is_running(call: &Call, contract: Option<&xdr::ContractId>) -> bool {
    matches!(&call.contract, xdr::ScAddress::Contract(id) if Some(id) == contract)
}

/// The host writes no arguments as void, one as it stands, and more as a vector. So it does not tell a lone void from
/// none, nor a lone vector of two or more from its items.
fn arguments(data: &ScVal) -> &[ScVal] {
    match data {
        ScVal::Void => &[],
        ScVal::Vec(Some(items)) if items.len() > 1 => items,
        only => std::slice::from_ref(only),
    }
}
