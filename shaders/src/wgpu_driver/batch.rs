//! The commands that wait to be submitted, and the receipts that show whether they ran.
//!
//! wgpu's Metal back end reports a command buffer as finished even if a watchdog or a lack of memory ended it. One
//! submission is several of those buffers: its uploads, each compute pass, and each run of copies between passes. So
//! each ends by leaving a receipt on the device, and a read-back that finds fewer than were issued is an error.

use std::collections::VecDeque;

use gawky_kernels::Result;
use wgpu::{BufferUsages, CommandBuffer, CommandEncoder, ComputePass, SubmissionIndex};

use super::pipeline::Pipeline;
use crate::{Capabilities, Shader};

/// A pass counts itself, and the receipts that copies and uploads have left since the last one.
const COUNT_RECEIPTS: &str = "
    @group(0) @binding(0) var<storage, read_write> ledger: array<u32>;

    @compute @workgroup_size(1)
    fn main() {
        ledger[0] += 1u + ledger[1] + ledger[2];
        ledger[1] = 0u;
        ledger[2] = 0u;
    }
";

const COPIES_RECEIPT: u64 = 4;
const UPLOADS_RECEIPT: u64 = 8;
const LEDGER_BYTES: u64 = 12;

pub(super) struct Batch {
    pub number: u64,
    pub commands: u32,
    pub upload_bytes: usize,
    pub in_flight: VecDeque<SubmissionIndex>,
    /// Consecutive launches share a pass.
    pass: Option<ComputePass<'static>>,
    encoder: Option<CommandEncoder>,
    /// Whether there are copies, and uploads, that have no receipt yet.
    has_copies: bool,
    has_uploads: bool,
    /// The receipts that the device will have counted once it has run everything so far. It wraps, as the count does.
    receipts: u32,
    ledger: Ledger,
    device: wgpu::Device,
    queue: wgpu::Queue,
}

struct Ledger {
    words: wgpu::Buffer,
    /// Holds the number 1, for a copy to leave.
    one: wgpu::Buffer,
    counter: Pipeline,
    bindings: wgpu::BindGroup,
}

impl Batch {
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue, capabilities: &Capabilities) -> Result<Batch> {
        let buffer = |contents: &[u32]| {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
            let size = size_of_val(contents) as u64;
            let buffer =
                device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
            queue.write_buffer(&buffer, 0, bytemuck::cast_slice(contents));
            buffer
        };
        let (words, one) = (buffer(&[0; LEDGER_BYTES as usize / 4]), buffer(&[1]));
        let counter = Pipeline::new(device, &Shader::parse("receipts", COUNT_RECEIPTS, capabilities)?, None);
        let bindings = counter.bind(device, std::iter::once((&words, &(0..LEDGER_BYTES))));
        Ok(Batch {
            number: 0,
            commands: 0,
            upload_bytes: 0,
            in_flight: VecDeque::new(),
            pass: None,
            encoder: None,
            has_copies: false,
            has_uploads: false,
            receipts: 0,
            ledger: Ledger { words, one, counter, bindings },
            device: device.clone(),
            queue: queue.clone(),
        })
    }

    /// wgpu runs a batch's uploads before all of its commands.
    pub fn upload(&mut self, to: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        self.queue.write_buffer(to, offset, bytes);
        self.upload_bytes += bytes.len();
        self.has_uploads = true;
    }

    /// Where to record a copy or a clear.
    pub fn copies(&mut self) -> &mut CommandEncoder {
        self.end_pass();
        self.has_copies = true;
        self.encoder()
    }

    /// Where to record a launch.
    pub fn pass(&mut self) -> &mut ComputePass<'static> {
        let pass = self.pass.take().unwrap_or_else(|| {
            if std::mem::take(&mut self.has_copies) {
                let (one, words) = (self.ledger.one.clone(), self.ledger.words.clone());
                self.encoder().copy_buffer_to_buffer(&one, 0, &words, COPIES_RECEIPT, 4);
                self.receipts = self.receipts.wrapping_add(1);
            }
            self.encoder().begin_compute_pass(&Default::default()).forget_lifetime()
        });
        self.pass.insert(pass)
    }

    /// Ends the batch with the copies of a read-back, and one of the count of receipts into the first word of `staging`.
    /// Gives what that should be. It differs from every earlier count, so a staging buffer's old contents cannot pass.
    pub fn read_back(&mut self, staging: &wgpu::Buffer, copies: impl FnOnce(&mut CommandEncoder)) -> u32 {
        self.pass();
        self.count_receipts();
        let words = self.ledger.words.clone();
        copies(self.encoder());
        self.encoder().copy_buffer_to_buffer(&words, 0, staging, 0, 4);
        self.receipts
    }

    /// The commands to submit. The next batch begins.
    pub fn finish(&mut self) -> Option<CommandBuffer> {
        self.count_receipts();
        (self.number, self.commands, self.upload_bytes) = (self.number + 1, 0, 0);
        self.encoder.take().map(CommandEncoder::finish)
    }

    fn count_receipts(&mut self) {
        if self.has_copies || self.has_uploads {
            self.pass();
        }
        if std::mem::take(&mut self.has_uploads) {
            self.queue.write_buffer(&self.ledger.words, UPLOADS_RECEIPT, &1u32.to_le_bytes());
            self.receipts = self.receipts.wrapping_add(1);
        }
        self.end_pass();
    }

    fn end_pass(&mut self) {
        if let Some(mut pass) = self.pass.take() {
            self.ledger.counter.dispatch(&mut pass, &self.ledger.bindings, &[], 1);
            self.receipts = self.receipts.wrapping_add(1);
        }
    }

    fn encoder(&mut self) -> &mut CommandEncoder {
        self.encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()))
    }
}
