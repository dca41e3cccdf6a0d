#pragma once

#include "core/live/process/sandbox.h"

#include <mutex>

namespace shapescope::live {

/// A Python that runs the probe's server, confined unless the settings say otherwise. Any thread may use it.
class WarmPython {
public:
    /// Waits until it listens. Throws Error if it does not get that far, and Cancelled.
    WarmPython(const std::string& python, const LiveSettings& settings, const std::vector<std::filesystem::path>& homes,
               const Cancel& cancel);

    /// Null if it is not confined.
    const Sandbox* sandbox() const { return m_sandbox ? &*m_sandbox : nullptr; }
    /// It says nothing on that socket, but for closing it.
    bool isAlive() const { return !m_jobs.isReadable(); }
    /// Hands it the descriptors of a run, in the order of the probe's `Job`. False if it has ended.
    bool start(const std::vector<int>& descriptors) const { return m_jobs.sendDescriptors(descriptors); }
    /// What libraries have printed while it imported them, since the last call.
    std::string takeOutput();
    void kill() const { m_sandbox ? m_sandbox->kill() : m_unconfined->kill(); }

private:
    std::optional<Sandbox> m_sandbox;
    std::optional<Child> m_unconfined;
    Descriptor m_jobs;
    std::mutex m_reading;
    Descriptor m_output;
};

/// The package app/probe as a zip file, which the build makes.
std::string_view probeArchive();

} // namespace shapescope::live
