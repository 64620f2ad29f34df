//! What a node's operating system keeps of its memory and disk. The figures are upstream's measurements.

const MIB: f64 = (1 << 20) as f64;
const GIB: f64 = (1 << 30) as f64;
const LOCAL_SSD: f64 = 375.0 * GIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Image {
    Cos,
    Ubuntu,
    OtherLinux,
    Windows,
}

#[derive(Clone, Copy, Debug)]
pub struct System {
    pub image: Image,
    pub is_arm: bool,
}

impl System {
    /// The memory that the kubelet will report.
    pub fn memory_bytes(self, installed_mib: u32) -> i64 {
        let installed = f64::from(installed_mib) * MIB;
        let bounce_buffer = if installed > 3.0 * GIB { 64.0 * MIB } else { 0.0 };
        let small_machine = if installed <= 8.0 * GIB { 8.0 * MIB } else { 0.0 };
        let kernel = installed / 64.0 + 16.0 * MIB + bounce_buffer + small_machine;
        let unexplained = (installed * 0.00175).min(248.0 * MIB);
        let kept = match self.image {
            Image::Cos if self.is_arm => (kernel + unexplained) * 0.9971,
            Image::Cos => kernel + unexplained,
            Image::Ubuntu => kernel + unexplained + 4.0 * MIB,
            Image::OtherLinux => kernel,
            Image::Windows => 0.0,
        };
        (installed - kept).max(0.0) as i64
    }

    /// The ephemeral storage on a boot disk.
    pub fn boot_disk_bytes(self, disk_gib: u32) -> i64 {
        let disk = f64::from(disk_gib) * GIB;
        let margin = (disk * 0.001).min(100.0 * MIB);
        let kept = match self.image {
            Image::Cos => disk * 0.015635 + 4.148 * GIB + margin + if self.is_arm { 64.0 * MIB } else { 0.0 },
            Image::Ubuntu => disk * 0.03083 + 0.171 * GIB + margin,
            Image::OtherLinux => 0.0,
            Image::Windows => 0.1233 * GIB,
        };
        (disk - kept).max(0.0) as i64
    }
}

/// The ephemeral storage on local SSDs. A count that was not measured loses as much as the next that was.
pub fn local_ssd_bytes(count: u32) -> i64 {
    let kept_gib = match count {
        ..=8 => 1 + 6 * count,
        9..=16 => 50,
        _ => 75,
    };
    (f64::from(count) * LOCAL_SSD - f64::from(kept_gib) * GIB).max(0.0) as i64
}
