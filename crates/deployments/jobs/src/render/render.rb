# frozen_string_literal: true

# Reads a whole deployment as JSON on stdin, and answers on stdout for each template of each job of each instance.
# It follows context.rb in one program. request.rs and ruby.rs are the other end.

require 'erb'
require 'timeout'

module Vmuster
  # A template, compiled once.
  class Template
    def initialize(source, limits)
      @source = source
      @seconds, @bytes = limits.values_at('seconds', 'bytes')
    end

    # What went past a limit is not tried again for each instance.
    def render(context)
      raise @lasting if @lasting

      file = Timeout.timeout(@seconds) { context.instance_exec(&(@body ||= compile)) }
      return file if file.bytesize <= @bytes

      raise @lasting = Mistake.new("the file is past the limit of #{@bytes >> 20} MiB")
    rescue SyntaxError, Timeout::Error, NoMemoryError => e
      raise @lasting = e
    end

    private

    # ERB's leading comments are not lines of the template. Its `-%>` trims an LF but not a CRLF.
    def compile
      source = @source.delete_prefix("\uFEFF").gsub("-%>\r\n", "-%>\n")
      code = ERB.new(source, trim_mode: '-').src.sub(/\A(#.*\n)+/, '')
      evaluate_template("proc do #{code}\nend", '(template)', 1)
    end
  end

  # Words for an exception. Ruby's own messages quote values, so they are shown only where that cannot be.
  class Explainer
    def initialize(request)
      @request = request
    end

    # The line, a message and a hint.
    def explain(error)
      line = (error.is_a?(SyntaxError) ? error.message : trace(error))[/\(template\):(\d+)/, 1]
      [line.to_i, message(error).scrub[0, 2000], error.is_a?(Mistake) ? error.hint : '']
    end

    private

    # A timeout is raised outside the template, and only its cause knows where that was.
    def trace(error) = [*error.backtrace, *error.cause&.backtrace].join("\n")

    def message(error) # rubocop:disable Metrics/CyclomaticComplexity -- a table
      case error
      when Mistake then error.message
      when SyntaxError then "Ruby syntax error: #{error.message[/\^~* (.*)/, 1] || error.message[/:\d+: (.*)/, 1]}"
      when Timeout::Error then "it ran past the limit of #{@request['seconds']} s"
      when NoMemoryError then "it needs more memory than the limit of #{@request['memory'] >> 30} GiB"
      when Deliberate, TypeError, ZeroDivisionError, LoadError, SystemExit then redact(error.message)
      when NameError then "`#{redact(error.name.to_s)}` is not defined#{receiver(error)}"
      else "#{error.class}, whose message is not shown as it may hold a secret"
      end
    end

    def receiver(error)
      return '' if !error.is_a?(NoMethodError) || error.receiver.is_a?(Context)

      error.receiver.nil? ? ' for nil' : " for this #{error.receiver.class.name.split('::').last}"
    end

    def redact(text) = text.dup.force_encoding('UTF-8').scrub.gsub(secrets, '<redacted>')

    # A short one must stand alone.
    def secrets
      @secrets ||= Regexp.union(secret_forms.map { _1.size < 4 ? /(?<!\w)#{Regexp.escape(_1)}(?!\w)/ : _1 })
    end

    # Each value line by line, as it is and as Ruby or JSON would quote it. The longest come first.
    def secret_forms
      lines = @request['secrets'].flat_map(&:lines).map(&:strip).reject(&:empty?)
      lines.flat_map { |line| [line, line.inspect[1..-2], line.to_json[1..-2]] }.uniq.sort_by { -_1.size }
    end
  end

  # One request.
  class Run
    def initialize(request, output)
      @request = request
      @output = output
      @explainer = Explainer.new(request)
      @templates = request['sources'].map { |source| Template.new(source, request) }
      @links = links
    end

    def call
      @request['groups'].each do |group|
        jobs = jobs(group)
        group['instances'].product(jobs) do |instance, job|
          job['templates'].each { |position| answer(@templates[position], Context.new(instance, job)) }
        end
      end
    end

    private

    def links
      members = ->(instances) { instances.map { |instance| Member.new(instance) } }
      rosters = @request['rosters'].map(&members)
      @request['links'].map do |link|
        link.merge('instances' => link['roster'] ? rosters[link['roster']] : members.call(link['instances']))
      end
    end

    def jobs(group)
      about = { 'name' => group['name'], 'templates' => group['jobs'].map { |job| job.slice('name') } }
      group['jobs'].map { |job| job.merge('job' => about, 'links' => job['links'].transform_values { @links[_1] }) }
    end

    def answer(template, context)
      file = template.render(context)
      @output.write([0, file.bytesize, file].pack('CNa*'))
    rescue Exception => e # rubocop:disable Lint/RescueException -- `exit` or endless recursion fails one template alone
      line, message, hint = @explainer.explain(e)
      @output.write([1, line, message.bytesize, message, hint.bytesize, hint].pack('CNNa*Na*'))
    end
  end
end

# At the top level and in a module of its own, a template sees no constants of this program or of another template.
def evaluate_template(...) = Module.new.module_eval(...)

request = JSON.parse($stdin.binmode.read.force_encoding('UTF-8'), max_nesting: false)
output = $stdout.dup.binmode
output.sync = true
# What a template prints could be a secret, and what it renders must not depend on the caller's environment.
[$stdout, $stderr].each { |stream| stream.reopen(File::NULL, 'w') }
ENV.select! { |name, _| name == 'PATH' }
begin
  Process.setrlimit(:DATA, request['memory'])
rescue NotImplementedError, SystemCallError
  # The system has no such limit, or a lower one is in force.
end
Vmuster::Run.new(request, output).call
