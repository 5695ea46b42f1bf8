use crate::rules::prelude::*;
use plan::limits::UPLOAD_BYTES;

pub static RULE: Rule = Rule {
    name: "upload-size",
    severity: Severity::Warning,
    reason: "QCrBox refuses a request of more than 10,000,000 bytes. An application with `backend: \
        local` has no such limit.",
    example: Example::Parameters,
    wrong: "- {name: frames, type: external_file, value: large.hkl}",
    right: "- {name: frames, type: external_file, value: notes.txt}",
    check: Subject::Call(check),
};

fn check(call: &Call, found: &mut Mistakes) {
    for parameter in call.parameters.iter().filter(|_| call.runs_on_server) {
        if let (Some(File { content: Ok(content), .. }), Some(written)) =
            (&parameter.file, parameter.written)
            && content.size >= UPLOAD_BYTES
        {
            let message = format!(
                "the file for {} has {} bytes, and QCrBox's upload limit is {UPLOAD_BYTES}",
                parameter.label(),
                content.size
            );
            found.push(RULE.at(
                written.span,
                message,
                "use a smaller file, or run the application with `backend: local`",
            ));
        }
    }
}
