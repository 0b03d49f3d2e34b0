//! Binding a class to a call, and calling it a batch at a time.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use firesteel_diagnostic::{Error, Result};
use firesteel_expr::{Context, JavaCall, JavaFunction, Kernel, ScalarFunction, Volatility};
use firesteel_types::{DataType, Value};
use firesteel_vector::{Vector, array_of_values};

use crate::process::Process;
use crate::wire::{Decoder, Reply, Request, encoder};

/// One session's JVM. It costs nothing until a function is bound.
#[derive(Default)]
pub struct Jvm {
    process: Mutex<Option<Arc<Process>>>,
    bindings: AtomicUsize,
}

/// Shows an argument in an error.
pub type Describe = fn(&Value, &DataType) -> String;

impl Jvm {
    /// Loads the class, which runs its code.
    pub fn bind(&self, call: &JavaCall<'_>, jars: &[PathBuf], describe: Describe) -> Result<JavaFunction> {
        let JavaCall { class, ref args, declared } = *call;
        let (id, mut request) = (self.bindings.fetch_add(1, Ordering::Relaxed), Request::default());
        request.flag(false);
        request.count(id);
        request.count(jars.len());
        jars.iter().for_each(|jar| request.bytes(jar.as_os_str().as_encoded_bytes()));
        request.bytes(class.as_bytes());
        request.count(args.len());
        for (data_type, constant) in args {
            request.data_type(data_type)?;
            request.flag(constant.is_some());
            constant
                .iter()
                .for_each(|value| encoder(&array_of_values(&[value], data_type), data_type)(0, &mut request));
        }
        request.flag(declared.is_some());
        declared.iter().try_for_each(|declared| request.data_type(declared))?;

        let process = self.process()?;
        let mut call =
            Call { process, id, class: class.into(), parameters: Vec::new(), result: DataType::Null, describe };
        let (is_volatile, is_generator, result, parameters) = call.ask(&request, &[], |reply| {
            Some((
                reply.flag()?,
                reply.flag()?,
                reply.data_type()?,
                args.iter().map(|_| reply.data_type()).collect::<Option<Vec<_>>>()?,
            ))
        })?;
        (call.parameters, call.result) = (parameters.clone(), result.clone());
        // Never immutable, since folding it would freeze whatever the class reads into the plan.
        let volatility = if is_volatile || is_generator { Volatility::Volatile } else { Volatility::Stable };
        let function =
            ScalarFunction { variant: class.into(), volatility, strict: false, ..ScalarFunction::new("java", call) };
        Ok(JavaFunction { function, parameters, result, is_generator })
    }

    /// A JVM that a function has ended is replaced.
    fn process(&self) -> Result<Arc<Process>> {
        let mut process = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        match process.as_ref().filter(|running| running.is_reachable()) {
            Some(running) => Ok(running.clone()),
            None => Ok(process.insert(Arc::new(Process::start()?)).clone()),
        }
    }
}

struct Call {
    process: Arc<Process>,
    id: usize,
    class: String,
    parameters: Vec<DataType>,
    result: DataType,
    describe: Describe,
}

impl Call {
    fn ask<T>(&self, request: &Request, args: &[Vector], read: impl FnOnce(&mut Reply<'_>) -> Option<T>) -> Result<T> {
        let bytes = self.process.ask(&request.0).map_err(|cause| {
            Error::new("FAILED_EXECUTE_UDF", format!("The JVM ended while it ran {}: {cause}.", self.class))
        })?;
        let mut reply = Reply(&bytes);
        let outcome =
            if reply.flag() == Some(true) { read(&mut reply).map(Ok) } else { self.failure(&mut reply, args).map(Err) };
        outcome.unwrap_or_else(|| Err(Error::internal("The JVM's reply is malformed.")))
    }

    /// The kinds are those of `Host.Failure`.
    fn failure(&self, reply: &mut Reply<'_>, args: &[Vector]) -> Option<Error> {
        let (class, kind, row, cause) = (&self.class, reply.count()?, reply.count()?, reply.text()?);
        Some(match kind {
            0 => Error::new("CANNOT_LOAD_FUNCTION_CLASS", format!("The class {class} cannot be loaded: {cause}."))
                .with_help("Name its jar with ADD JAR, USING JAR or --jars."),
            1 => Error::new("NO_HANDLER_FOR_UDAF", format!("{class} cannot be called so, because {cause}.")),
            2 => Error::not_implemented(format_args!("{cause}, as {class} is,")),
            _ => {
                let shown = args.iter().zip(&self.parameters).filter(|(arg, _)| row < arg.len());
                let shown: Vec<_> =
                    shown.map(|(arg, data_type)| (self.describe)(&arg.value(row, data_type), data_type)).collect();
                Error::new("FAILED_EXECUTE_UDF", format!("{class}({}) threw {cause}.", shown.join(", ")))
            }
        })
    }
}

impl Kernel for Call {
    fn evaluate(&self, args: &[Vector], rows: usize, _: &Context) -> Result<Vector> {
        let mut request = Request::default();
        request.flag(true);
        request.count(self.id);
        request.count(rows);
        let encoders: Vec<_> =
            args.iter().zip(&self.parameters).map(|(arg, data_type)| encoder(&arg.flatten(), data_type)).collect();
        (0..rows).for_each(|row| encoders.iter().for_each(|encode| encode(row, &mut request)));
        self.ask(&request, args, |reply| {
            let mut results = Decoder::new(&self.result);
            (0..rows).try_for_each(|_| results.read(reply))?;
            results.finish().map(Vector::Flat)
        })
    }
}
