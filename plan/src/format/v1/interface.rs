//! Frozen: how format 1 encodes the commands that a server lists, which its cache keys hold.

use crate::format::codec;
use crate::model::Digest;
use crate::spec::{Command, Dtype, Implementation, Output, Parameter, Spec};

pub fn interface_digest(spec: &Spec) -> Digest {
    let commands: Vec<_> = spec.commands.iter().map(command).collect();
    Digest::of(&codec::encode(&(&spec.slug, &spec.version, commands)))
}

/// Enums are the numbers of their variants.
fn command(command: &Command) -> impl serde::Serialize {
    let implementation: u32 =
        if command.implementation == Implementation::Interactive { 2 } else { 3 };
    let parameters: Vec<_> = command.parameters.iter().map(parameter).collect();
    let outputs: Vec<_> = command.outputs.iter().map(output).collect();
    (&command.name, implementation, parameters, outputs)
}

fn parameter(parameter: &Parameter) -> impl serde::Serialize {
    let dtype: u32 = match parameter.dtype {
        Dtype::Str => 0,
        Dtype::Int => 1,
        Dtype::Float => 2,
        Dtype::Bool => 3,
        Dtype::Cif => 4,
        Dtype::File => 5,
        Dtype::OutputName => 6,
        Dtype::Unknown => 7,
    };
    let default = parameter.default.as_ref().map(|default| (&default.text, default.quoted));
    // No range, no choices, no pattern and no conversion: 0.1.0 read none of them from a server.
    (&parameter.name, dtype, default, [0u8; 4])
}

fn output(output: &Output) -> impl serde::Serialize {
    let (required, converted) = (true, false);
    (&output.name, &output.filename, output.main, required, converted)
}
